"""Fetch a table's cells from a file or a database, without yet deciding what they mean."""

import csv
import re
import tempfile
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.monitoring.failures import without_secrets
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.options import ReadOptions

Source = str | Path | pd.DataFrame

_PARQUET = {".parquet", ".pq", ".parq"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TITLE_ROWS = 50
_TOTALS = {"total", "totals", "grand_total", "sum"}
_EMPTY = "The file is empty. Export the table again, with its header."
# A sniffed comment or quote character would swallow rows that start with # or hold an apostrophe.
_DIALECT = """header = false, comment = '', quote = '"', escape = '"', hive_partitioning = false"""
_SNIFF = f"SELECT Delimiter FROM sniff_csv($path, {_DIALECT}, ignore_errors = true)"
# No cell reads as NULL, so a NULL marks a row that ended early.
_READ = f"""FROM read_csv($path, {_DIALECT}, auto_detect = false, delim = $separator,
    columns = $columns, nullstr = $never, null_padding = true, parallel = false)"""


@dataclass(frozen=True)
class Cells:
    """A table as its source gave it. The index counts rows from 1, below the header."""

    frame: pd.DataFrame
    typed: bool  # whether the source tells text from numbers, and missing from "NA"
    separator: str = ","


def name_key(name: object) -> str:
    """A column's name, less the case and spacing in which exports differ."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def describe(source: Source) -> str:
    """Name a source for people and for the record. A URL's credentials are left out."""
    if isinstance(source, pd.DataFrame):
        return "a DataFrame"
    return without_secrets(str(source)) if "://" in str(source) else str(source)


def fetch(source: Source, wanted: Collection[str], options: ReadOptions) -> Cells:
    """Read a source. The names in ``wanted`` tell its header from any title above it."""
    if isinstance(source, pd.DataFrame):
        limits.check_shape(*source.shape)
        return _typed(source)
    keys = {name_key(name) for name in wanted}
    with _explained(source, options):
        if options.query is not None:
            return _query(str(source), options.query)
        return _file(str(source), keys, options)


@contextmanager
def _explained(source: Source, options: ReadOptions) -> Iterator[None]:
    """Libraries quote rows and passwords in their errors, so only the error's type goes on."""
    name = describe(source)
    try:
        yield
    except WhydriftError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the path.") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {options.encoding.removesuffix('-sig')} text. Give its encoding, such "
            "as --encoding cp1252, cp949 or utf-16, or save it as UTF-8."
        ) from None
    except ImportError as error:
        raise InputError(f"Reading {name} needs a package that is missing: {error}") from None
    except Exception as error:
        cause = type(error).__name__
        if options.query is not None:
            remedy = "Check the URL, and try the query in the database's own client."
        elif line := re.search(r"CSV Error on Line: (\d+)", str(error)):
            remedy = f"Check the quotes and separators on line {line[1]}."
        else:
            remedy = (
                "It must be a complete CSV, TSV, Parquet or Excel file with the matching "
                "extension, its quotes closed, or a database URL with --query."
            )
        raise InputError(f"{name} could not be read ({cause}). {remedy}") from None


def _file(url: str, keys: set[str], options: ReadOptions) -> Cells:
    import fsspec

    filesystem, path = fsspec.core.url_to_fs(url)
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in _PARQUET or filesystem.isdir(path):
        return _parquet(filesystem, path)
    if suffix in _WORKBOOKS:
        limits.check_bytes(filesystem.size(path), limits.MAX_WORKBOOK_BYTES)
        with filesystem.open(path, "rb") as file:
            return _workbook(file, keys, options.sheet)
    limits.check_bytes(filesystem.size(path), limits.MAX_BYTES)
    compression = fsspec.utils.infer_compression(path.lower())
    with filesystem.open(path, "rt", compression=compression, encoding=options.encoding) as text:
        return _delimited(text, keys)


def _typed(frame: pd.DataFrame) -> Cells:
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return Cells(frame.set_axis(range(1, len(frame) + 1)).rename(columns=str), typed=True)


def _parquet(filesystem: Any, path: str) -> Cells:
    import pyarrow.dataset

    dataset = pyarrow.dataset.dataset(path, filesystem=filesystem, partitioning="hive")
    limits.check_bytes(sum(map(filesystem.size, dataset.files)), limits.MAX_BYTES)
    limits.check_shape(dataset.count_rows(), len(dataset.schema))
    batches, size = [], 0
    for batch in dataset.to_batches(batch_size=8192, batch_readahead=1, fragment_readahead=1):
        size += batch.nbytes
        limits.check_bytes(size, limits.MAX_BYTES)
        batches.append(batch)
    return _typed(pyarrow.Table.from_batches(batches, dataset.schema).to_pandas())


def _query(url: str, query: str) -> Cells:
    import sqlalchemy

    address = sqlalchemy.make_url(url)
    if address.drivername == "postgresql":
        address = address.set(drivername="postgresql+psycopg")
    if address.drivername == "sqlite" and not Path(address.database or "").is_file():
        raise FileNotFoundError  # connecting would create it
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:  # never committed
        streaming = connection.execution_options(stream_results=True, no_parameters=True)
        result = streaming.exec_driver_sql(query)
        names, parts, rows = list(result.keys()), [], 0
        for part in result.partitions(10_000):
            rows += len(part)
            limits.check_shape(rows, len(names))
            parts.append(pd.DataFrame.from_records(part, columns=names, coerce_float=True))
    return _typed(pd.concat(parts) if parts else pd.DataFrame(columns=names))


def _delimited(text: IO[str], keys: set[str]) -> Cells:
    import duckdb

    with tempfile.TemporaryDirectory(prefix="whydrift-") as folder:
        # DuckDB gets plain UTF-8 under a plain name: it would take brackets in a path for a glob.
        plain = Path(folder, "table.csv")
        with plain.open("wb") as copy:
            while chunk := text.read(2**22):
                copy.write(chunk.encode())
                limits.check_bytes(copy.tell(), limits.MAX_BYTES)
        offline: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
        }
        with duckdb.connect(config=offline) as engine:
            engine.execute("SET enable_progress_bar = false")
            separator, width = _layout(engine, plain, keys)
            rows = limits.row_limit(width) + _TITLE_ROWS + 1
            given = {
                "path": str(plain),
                "separator": separator,
                "columns": {f"c{position}": "VARCHAR" for position in range(width + 1)},
                "never": "\x01\x02",
            }
            grid = engine.sql(f"{_READ} LIMIT {rows}", params=given).to_arrow_table().to_pandas()
    if len(grid) == rows:
        limits.check_shape(rows, width)
    return Cells(_below_header(grid, keys), typed=False, separator=separator)


def _layout(engine: Any, path: Path, keys: set[str]) -> tuple[str, int]:
    """The separator under which a row names the wanted columns, and the widest first row.

    DuckDB's sniffer decides only where no name is known: decimal commas can mislead it.
    """
    with path.open(encoding="utf-8") as text:
        lines = [text.readline(2**20) for _ in range(_TITLE_ROWS)]
    if not "".join(lines).strip():
        raise InputError(_EMPTY)
    heads = {mark: [line.replace('"', "").split(mark) for line in lines] for mark in ",;\t|"}
    named = {mark: _find_header(rows, keys)[1][0] for mark, rows in heads.items()}
    separator = max(named, key=named.__getitem__)
    if not named[separator]:
        [(separator,)] = engine.execute(_SNIFF, {"path": str(path)}).fetchall()
    rows = csv.reader(filter(None, lines), delimiter=separator)
    return separator, max(map(len, rows))


def _workbook(file: IO[bytes], keys: set[str], sheet: str | None) -> Cells:
    with pd.ExcelFile(file, engine="calamine") as book:

        def grid(name: str, rows: int | None = None) -> pd.DataFrame:
            return pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=rows)

        names = book.sheet_names
        if sheet is None and len(names) > 1:
            fits = {
                name: _find_header(grid(name, _TITLE_ROWS).to_numpy(), keys)[1] for name in names
            }
            names = [name for name in names if fits[name] == max(fits.values())]
        if sheet not in (None, *names) or (sheet is None and len(names) > 1):
            raise InputError(f"Choose a sheet with --sheet: one of {', '.join(map(repr, names))}.")
        cells = grid(sheet or names[0])
    return Cells(_below_header(cells.astype("str"), keys), typed=False)


def _find_header(head: Iterable[Any], keys: set[str]) -> tuple[int, tuple[int, bool]]:
    """The first row that names the most wanted columns and is not mostly blank, and its fit."""
    rows = [
        [name_key(cell) for cell in row if pd.notna(cell) and str(cell).strip()] for row in head
    ]
    width = max(map(len, rows), default=0)
    fits = [(len(keys.intersection(row)), 2 * len(row) > width) for row in rows] or [(0, False)]
    return fits.index(max(fits)), max(fits)


def _below_header(grid: pd.DataFrame, keys: set[str]) -> pd.DataFrame:
    if grid.empty:
        raise InputError(_EMPTY)
    position, _ = _find_header(grid.head(_TITLE_ROWS).to_numpy(object), keys)
    header = grid.iloc[position]
    body = grid.iloc[position + 1 :]
    body = body.set_axis(range(1, len(body) + 1))
    limits.check_shape(len(body), header.count())

    blank = body
    for column in body:  # the first column or two rule out nearly every row
        blank = blank[blank[column].fillna("").str.strip() == ""]
        if blank.empty:
            break
    body = body.drop(blank.index)

    names = header.fillna("").str.strip()
    named = (names != "").to_numpy()
    short = body.loc[:, named].iloc[:, -1:].isna().any(axis=1)
    long = (body.loc[:, header.isna().to_numpy()].fillna("") != "").any(axis=1)
    if (ragged := short | long).any():
        row = ragged.idxmax()
        raise InputError(
            f"Row {row:,} below the header has {'fewer' if short[row] else 'more'} cells than the "
            "header. Remove it if it is a note, or mend its quotes and separators."
        )
    for _, cells in body.iloc[:, :3].items() if len(body) else ():
        if name_key(cells.iloc[-1]) in _TOTALS and (cells == cells.iloc[-1]).sum() == 1:
            raise InputError("The last row is a total, not a case. Remove it.")
    return body.loc[:, named].set_axis(list(names[named]), axis=1)
