"""Turn a column of cells into values of one kind, the same whichever format they came from."""

import re
import unicodedata
import warnings
from collections.abc import Mapping
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots.options import Column, Kind, ReadOptions, kind_of

_MISSING_TEXT = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N")
_MISSING_VALUE = (*_MISSING_TEXT, "na", "NAN", "Null", "None", "NaT", "?", ".")
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "on", "1", "1.0"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "off", "0", "0.0"], False
)
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?"
_OFFSET = r"\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,17})(\.\d+)?(e[+-]\d+)?"
_MINUS = "\u2212-"
_SPACERS = " '\u2019\u00a0\u202f"


def _number_pattern(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}{_SPACERS}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"
    return rf"[+{_MINUS}]?({digits}|[iI]nf(inity)?)|\({digits}\)|{digits}-"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def refuse(bad: pd.Series, problem: str, remedy: str) -> NoReturn:
    """Point at the first bad cell. Its value stays out, since messages end up in logs."""
    others = f" (and {bad.sum() - 1:,} more)" if bad.sum() > 1 else ""
    raise InputError(
        f"Column {bad.name!r}, row {bad.idxmax():,} below the header{others}: {problem}. {remedy}"
    )


def _all_match(text: pd.Series, pattern: str) -> bool:
    # Arrow directly: pandas parses the pattern anew for each column, which wide tables feel.
    matches = pc.match_substring_regex(pa.array(text), f"^(?:{pattern})$")
    return bool(pc.all(matches, min_count=0).as_py())


def plain(cells: pd.Series) -> pd.Series:
    """Unwrap categories and Python objects, so that the dtype tells the kind."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if cells.dtype != object and cells.dtype.kind != "m":
        return cells
    dtypes = {
        "string": "str",
        "empty": "float64",
        "boolean": "boolean",
        "integer": "Int64",
        **dict.fromkeys(["floating", "mixed-integer-float", "decimal"], "Float64"),
    }
    held = pd.api.types.infer_dtype(cells.dropna())
    if held in ("date", "datetime"):
        return pd.to_datetime(cells, utc=getattr(cells.dropna().iloc[0], "tz", None) is not None)
    if held in dtypes:
        return cells.astype(dtypes[held])
    if all(isinstance(cell, str | int | float) for cell in cells.dropna()):
        return cells.astype("str")
    raise InputError(
        f"Column {cells.name!r} holds {held} values. Convert it to numbers, text, booleans or "
        "dates, or leave it out."
    )


def filled(cells: pd.Series, options: ReadOptions) -> pd.Series:
    """The text of a column that is not itself text, with every spelling of "missing" masked."""
    text = cells.str.strip()
    return text.mask(text.isin(["", *_MISSING_VALUE, *(options.missing or ())]))


def infer_kind(cells: pd.Series, options: ReadOptions) -> Kind:
    """The kind of a text column of which the model knows nothing."""
    text = filled(cells, options)
    if _all_match(text, _PLAIN_NUMBER):
        return "integer" if text.count() else "number"
    values = text.dropna().drop_duplicates()
    numeric = values.str.fullmatch(_NUMBER["."]) | values.str.fullmatch(_NUMBER[","])
    if values.str.fullmatch(r"0\d+|\d{19,}").any():
        return "text"  # a code: as a number it would lose digits
    if numeric.all():
        return "integer"
    if numeric.sum() >= 20 and numeric.mean() >= 0.9:
        refuse(
            text.isin(values[~numeric]),
            "not a number, unlike the rest",
            "Mend the cell, name its spelling with --missing, or give --text for this column.",
        )
    if values.str.lower().isin(["true", "false"]).all():
        return "boolean"
    return "date" if values.str.fullmatch(_ISO_DATE).all() else "text"


def decimal_mark(
    columns: Mapping[str, pd.Series], whole: set[str], separator: str, options: ReadOptions
) -> str:
    """The one decimal mark under which all of a file's numbers make sense."""
    if options.decimal is not None:
        if options.decimal not in _NUMBER:
            raise InputError("--decimal must be a point or a comma.")
        return options.decimal
    if separator != ";" and all(
        _all_match(text, "[^.,]*" if name in whole else "[^,]*") for name, text in columns.items()
    ):
        return "."
    votes = dict.fromkeys(_NUMBER, 0)
    unclear = None
    for name, text in columns.items():
        marked = text[text.str.contains("[.,]", na=False)].head(10_000)
        point, comma = (marked.str.fullmatch(_NUMBER[mark]) for mark in ".,")
        votes["."] += (point & ~comma).sum()
        votes[","] += (comma & ~point).sum()
        either = marked[point & comma]
        commas = either.str.contains(",").any()
        # 52.345 where whole numbers belong may be grouped, or the very change of unit we look for.
        fractional = name in whole and not either.str.endswith("000").all()
        if fractional and commas and separator == ",":
            votes["."] += 1
        elif len(either) and (commas or fractional or separator == ";"):
            unclear = text.isin(either)
    if unclear is not None and not any(votes.values()):
        refuse(
            unclear,
            "the mark in this number may group thousands or start decimals",
            "Give the decimal mark: --decimal . or --decimal ,",
        )
    return max(votes, key=votes.__getitem__)


def parse_numbers(text: pd.Series, decimal: str) -> pd.Series:
    whole = _all_match(text, r"-?\d{1,18}")
    if not whole and not (decimal == "." and _all_match(text, _PLAIN_NUMBER)):
        if _all_match(text, f"(?i:{'|'.join(map(re.escape, _TRUTH))})"):
            return as_booleans(text).astype("Int64")
        text = _respelled(text, decimal)
        whole = _all_match(text, r"-?\d{1,18}")
    # Arrow rounds correctly; pandas' own parser may be off in the last digit.
    numbers = pa.array(text).cast(pa.int64() if whole else pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False), text.index, name=text.name)


def _respelled(text: pd.Series, decimal: str) -> pd.Series:
    """Numbers with a decimal point, a leading minus, and no grouping."""
    if not _all_match(text, _NUMBER[decimal]):
        refuse(
            ~text.str.fullmatch(_NUMBER[decimal], na=True),
            f"not a number with {decimal!r} as its decimal mark",
            "Mend the cell (no units or signs of currency), or name its spelling with --missing.",
        )
    grouping = "," if decimal == "." else "."
    if text.str.contains(f"[+,()\u2212{grouping}{_SPACERS}]|-$", na=False).any():
        text = text.str.replace(f"[+){grouping}{_SPACERS}]", "", regex=True).str.replace(",", ".")
        text = text.str.replace("[(\u2212]", "-", regex=True)  # ledgers write (5) and 5-
        text = text.str.replace("^(.*)-$", r"-\1", regex=True)
    return text


def as_numbers(values: pd.Series, kind: Kind) -> pd.Series:
    """int64 if the column may be whole and is, with nothing missing; otherwise float64."""
    if values.dtype.kind == "M":
        raise InputError(f"Column {values.name!r} holds dates, but the model takes numbers.")
    if kind == "integer" and values.dtype.kind in "ib" and not values.hasnans:
        return values.astype("int64")
    if values.dtype.kind == "f" and values.dtype.itemsize < 8:
        # Widened through its shortest decimal, a float32 equals its own CSV export.
        widened = pa.array(values.astype("float32")).cast(pa.string()).cast(pa.float64())
        values = pd.Series(widened.to_numpy(zero_copy_only=False), values.index, name=values.name)
    numbers = values.astype("float64") + 0.0  # which also drops the sign of zero
    if kind == "integer" and ((numbers == np.trunc(numbers)) & (numbers.abs() <= 2**53)).all():
        return numbers.astype("int64")
    return numbers


def as_booleans(values: pd.Series) -> pd.Series:
    truth = values
    if values.dtype.kind != "b":
        truth = values.astype("str").str.lower().map(_TRUTH)
        if (bad := truth.isna() & values.notna()).any():
            refuse(bad, "neither true nor false", "Use true/false, yes/no or 1/0.")
    return truth.astype("boolean" if truth.hasnans else "bool")


def as_text(values: pd.Series, column: Column, typed: bool, options: ReadOptions) -> pd.Series:
    """Text as the model knows it: a spreadsheet's 7 is the model's code 007."""
    if kind_of(values.dtype) == "text" and typed:
        return values.astype("str")
    text = values.astype("str")
    if values.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    known = {str(level) for level in column.levels}
    spellings: dict[str, list[str]] = {}
    for level in known:
        spellings.setdefault(_level_key(level), []).append(level)
    missing = {"", *(_MISSING_TEXT if options.missing is None else options.missing)}

    def read(cell: str) -> str | None:
        if cell in known and cell not in (options.missing or ()):
            return cell
        if cell.strip() in missing:
            return None
        matches = spellings.get(_level_key(cell), []) if known else []
        return matches[0] if len(matches) == 1 else cell.strip()

    cells = text.dropna().unique()
    result = text.map({cell: read(cell) for cell in cells}).astype("str")
    if options.missing is None and not known and "NA" in cells:
        codes = result.dropna().str.fullmatch("[A-Z]{2,5}")
        if len(codes) and codes.all():
            refuse(
                text == "NA",
                "among codes, NA may be a code or a missing value",
                "Give --missing NA if it is missing, or --missing '' if only blanks are.",
            )
    return result


def _level_key(level: str) -> str:
    key = " ".join(unicodedata.normalize("NFC", level).split())
    if key.lower() in ("true", "false"):
        return key.lower()
    digits = key.removesuffix(".0")
    return digits.lstrip("0") or "0" if digits.isdecimal() else key


def as_dates(values: pd.Series, column: Column, options: ReadOptions) -> pd.Series:
    if kind_of(values.dtype) == "text" or values.isna().all():
        values = _parse_dates(values.astype("str"), options.date_format)
    elif values.dtype.kind != "M":
        raise InputError(f"Column {values.name!r} holds numbers, not dates. Export it as dates.")
    if column.zone is not None:
        in_zone = values.dt.tz_localize if values.dt.tz is None else values.dt.tz_convert
        values = in_zone(column.zone)
    return values.dt.as_unit("us")


def _parse_dates(text: pd.Series, given: str | None) -> pd.Series:
    present = text.dropna()
    offsets = present.str.contains(_OFFSET)
    if offsets.any() and not offsets.all():
        refuse(~offsets, "no time zone, unlike other rows", "Give every time an offset, or none.")
    if present.str.fullmatch(_ISO_DATE).all():
        formats = ["ISO8601"]
    elif given is not None:
        formats = [given]
    else:
        with warnings.catch_warnings(action="ignore"):  # that a guess contradicts `dayfirst`
            guesses = {
                guess_datetime_format(cell, dayfirst=dayfirst)
                for cell in present.drop_duplicates().head(20)
                for dayfirst in (False, True)
            }
        formats = sorted(guess for guess in guesses if guess and not re.match("%Y.?%d", guess))
    readings = [
        pd.to_datetime(text, format=form, errors="coerce", utc=bool(offsets.any()))
        for form in formats
    ]
    complete = [dates for dates in readings if dates.count() == len(present)]
    if not complete:
        if _all_match(present, r"\d{5}(\.\d+)?"):
            refuse(text.notna(), "a spreadsheet's day number", "Format the column as dates.")
        best = max(readings, key=pd.Series.count, default=text.mask(text.notna()))
        refuse(
            best.isna() & text.notna(),
            "not a date in a known spelling",
            "Mend the cell, or give the spelling, such as --date-format %d.%m.%y",
        )
    for other in complete[1:]:
        if not other.equals(complete[0]):
            refuse(
                (other != complete[0]) & text.notna(),
                "either the day or the month may come first",
                f"Give the spelling: {' or '.join(f'--date-format {form!r}' for form in formats)}",
            )
    return complete[0]
