"""Read a table so that its values depend on the data and the model, never on the file's format."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from whydrift.explainers.errors import InputError
from whydrift.explainers.tables import listing
from whydrift.monitoring.snapshots import values
from whydrift.monitoring.snapshots.grids import Cells
from whydrift.monitoring.snapshots.names import name_key
from whydrift.monitoring.snapshots.options import Column, Kind, ReadOptions, kind_of
from whydrift.monitoring.snapshots.sources import Source, describe, fetch


def read_table(
    source: Source,
    columns: Mapping[str, Column] | None = None,
    *,
    optional: Collection[str] = (),
    others: bool = False,
    options: ReadOptions | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet or Excel file, a SQL query or a DataFrame.

    Parameters
    ----------
    source
        A path, an fsspec URL, a DataFrame, or a SQLAlchemy URL with ``options.query``.
    columns
        The columns to read and what is known of each; by default all. A name matches whatever
        its case and spacing in the file, and is spelled as here in the result.
    optional
        Those of ``columns`` that the table may lack.
    others
        Whether to read the remaining columns too.
    """
    options = options or ReadOptions()
    known = dict(columns or {})
    others = others or columns is None
    cells = fetch(source, known, others, options)
    frame = _select(cells, known, optional, others, describe(source))
    if frame.empty:
        raise InputError(f"{describe(source)} has no rows. Export the table again.")

    as_text = {name_key(name) for name in options.text}
    held = {name: values.plain(frame[name]) for name in frame}
    kinds: dict[str, Kind] = {}
    for name, column in held.items():
        kinds[name] = (
            "text"
            if name_key(name) in as_text
            else known.setdefault(name, Column()).kind or _own_kind(column, cells.typed, options)
        )
        if kinds[name] != "text" and kind_of(column.dtype) == "text":
            held[name] = values.filled(column, options)

    numerals = {
        name: column
        for name, column in held.items()
        if kinds[name] in ("number", "integer") and kind_of(column.dtype) == "text"
    }
    whole = {name for name in numerals if known[name].kind == "integer"}
    decimal = values.decimal_mark(numerals, whole, cells.separator, options)
    held |= {name: values.parse_numbers(text, decimal) for name, text in numerals.items()}

    table = {
        name: _convert(
            column, replace(known.get(name, Column()), kind=kinds[name]), cells.typed, options
        )
        for name, column in held.items()
    }
    return pd.DataFrame(table).reset_index(drop=True)


def _own_kind(column: pd.Series, typed: bool, options: ReadOptions) -> Kind:
    if not typed:
        return values.infer_kind(column, options)
    kind = kind_of(column.dtype)
    return "integer" if kind == "number" else kind  # a CSV file cannot tell 1.0 from 1


def _convert(cells: pd.Series, column: Column, typed: bool, options: ReadOptions) -> pd.Series:
    if column.kind in ("number", "integer"):
        converted = values.as_numbers(cells, column.kind)
    elif column.kind == "boolean":
        converted = values.as_booleans(cells)
    elif column.kind == "date":
        converted = values.as_dates(cells, column, options)
    else:
        converted = values.as_text(cells, column, typed, options)
    if not column.categorical:
        return converted
    if column.kind == "integer" and (converted.dropna() % 1 == 0).all():
        levels = pd.Index(converted.dropna().unique()).astype("int64").sort_values()
        return converted.astype(pd.CategoricalDtype(levels))
    return converted.astype("category")


def _select(
    cells: Cells,
    wanted: Collection[str],
    optional: Collection[str],
    others: bool,
    source: str,
) -> pd.DataFrame:
    """The wanted columns under their wanted names, in the file's order."""
    header = list(cells.frame.columns)
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(header):
        alike.setdefault(name_key(name), []).append(position)

    chosen: dict[int, str] = {}
    absent = []
    for name in wanted:
        similar = alike.get(name_key(name), [])
        found = [position for position in similar if header[position] == name] or [
            position for position in similar if header[position] not in wanted
        ]
        if len(found) > 1 or (found and found[0] in chosen):
            raise InputError(
                f"{source} has more than one column like {name!r}. Rename or drop one."
            )
        if found:
            chosen[found[0]] = name
        elif name not in optional:
            absent.append(name)
    if absent:
        # If nothing matched, the "header" may be a row of data, which no message may quote.
        named = chosen or cells.typed
        present = [*header, *cells.unread]
        hint = f"Its columns are {listing(present)}." if named else "Has it a header row?"
        raise InputError(f"{source} has no column {listing(absent)}. {hint}")
    if others:
        chosen = dict(enumerate(header)) | chosen
    names = pd.Index([chosen[position] for position in sorted(chosen)])
    if names.has_duplicates:
        twice = listing(names[names.duplicated()])
        raise InputError(f"{source} has more than one column named {twice}. Rename or drop one.")
    return cells.frame.iloc[:, sorted(chosen)].set_axis(names, axis=1)
