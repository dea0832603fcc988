"""The Great Expectations suite of a snapshot: what the next one must have in common with it.

The limits leave room for another sample of the same population. They catch what breaks an export:
a changed type or unit, lost values, renamed categories. Suites are kept as plain configurations,
so only running one imports Great Expectations, which takes seconds.
"""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whydrift.monitoring.snapshots.options import kind_of
from whydrift.monitoring.snapshots.snapshot import Roles, Suite

_MOST_LEVELS_LISTED = 100
_ROWS = "expect_table_row_count_to_be_between"
_TYPE = "expect_column_values_to_be_of_type"
_FILLED = "expect_column_values_to_not_be_null"
_RANGE = "expect_column_values_to_be_between"
_MEDIAN = "expect_column_median_to_be_between"
_LEVELS = "expect_column_values_to_be_in_set"
_TYPES = {"float64": "numbers", "str": "text", "datetime64": "dates"}


@dataclass(frozen=True)
class Validation:
    """How a table fared. ``broken`` speaks of columns and shares, never of a cell's value."""

    expectations: int
    broken: tuple[str, ...]


def build_suite(frame: pd.DataFrame, roles: Roles) -> Suite:
    suite = [{"type": _ROWS, "kwargs": {"min_value": math.ceil(len(frame) / 2)}}]
    for name in frame:
        column = _comparable(frame[name])
        suite += [
            {"type": expectation, "kwargs": {"column": name, **arguments}}
            for expectation, arguments in _expect(column, moves_on=name == roles.time)
        ]
    return tuple(suite)


def _expect(column: pd.Series, moves_on: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    rows, present = len(column), column.dropna()
    if present.empty:
        return
    yield _TYPE, {"type_": _type_name(column)}
    yield _FILLED, {"mostly": _at_least(len(present) / rows, rows)}
    if moves_on or column.dtype.kind == "M":
        return
    if column.dtype.kind != "f":
        counts = present.value_counts()
        if len(counts) <= _MOST_LEVELS_LISTED:
            # The share of levels seen once estimates the share of rows with a level not yet seen.
            familiar = _at_least(1 - (counts == 1).sum() / len(present), len(present))
            yield _LEVELS, {"value_set": sorted(counts.index), "mostly": familiar}
    elif np.isfinite(present).all():
        low, high = float(present.min()), float(present.max())
        margin = high / 2 - low / 2
        bounds = {"min_value": low - margin, "max_value": high + margin}
        yield _RANGE, bounds | {"mostly": _at_least(1, len(present))}
        low, high = np.quantile(present, [0.05, 0.95]).tolist()
        yield _MEDIAN, {"min_value": low, "max_value": high}


def _at_least(share: float, rows: int) -> float:
    """The lowest share that another sample may show: five points, and four standard errors."""
    error = math.sqrt(2 * (share * (1 - share) + 1 / rows) / rows)
    return round(max(float(share) - 0.05 - 4 * error, 0.0), 3)


def _comparable(column: pd.Series) -> pd.Series:
    """One dtype per family, so that a first missing integer is no change of type."""
    kind = kind_of(column.dtype)
    if kind == "date":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    return column.astype("str" if kind == "text" else "float64")


def _type_name(column: pd.Series) -> str:
    return {"f": "float64", "M": "datetime64"}.get(column.dtype.kind, "str")


def validate(frame: pd.DataFrame, suite: Suite) -> Validation:
    """Run a suite's expectations on the table, and on those of its columns that the table has."""
    table = pd.DataFrame({name: _comparable(frame[name]) for name in frame})
    suite = tuple(
        entry
        for entry in suite
        if "column" not in entry["kwargs"] or entry["kwargs"]["column"] in table
    )
    broken: dict[str | None, str] = {}
    failures = _run(table, suite)
    for position in sorted(failures):
        expectation, arguments = suite[position]["type"], suite[position]["kwargs"]
        name = arguments.get("column")
        if name is None:
            broken[None] = f"the table has {len(table):,} rows, under half as many as before"
        elif name not in broken:  # a column's first breach explains its others
            change = _describe(expectation, arguments, table[name], failures[position])
            broken[name] = f"{name}: {change}"
    return Validation(len(suite), tuple(broken.values()))


def _describe(expectation: str, arguments: Any, column: pd.Series, percent: float | None) -> str:
    if column.isna().all():
        return "every value is missing"
    if expectation == _TYPE:
        return f"held {_TYPES[arguments['type_']]}, and now holds {_TYPES[_type_name(column)]}"
    if expectation == _MEDIAN:
        side = "below" if column.median() < arguments["min_value"] else "above"
        return f"the median now lies {side} 95% of the earlier values"
    if percent is None:
        return f"{expectation} could not be evaluated"
    return f"{percent:.0f}% of the values " + {
        _FILLED: "are missing, many more than before",
        _RANGE: "lie far outside the earlier range",
        _LEVELS: "are categories that did not occur before",
    }.get(expectation, f"break {expectation}")


def _run(table: pd.DataFrame, suite: Suite) -> dict[int, float | None]:
    """The position of each failed expectation, with its percentage of unexpected values."""
    os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("snapshots").add_dataframe_asset("table")
    # Great Expectations reads meaning into some column names, so it gets none of the user's.
    aliases = {name: f"c{position}" for position, name in enumerate(table)}
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch(
        {"dataframe": table.rename(columns=aliases)}
    )
    expectations = []
    for position, entry in enumerate(suite):
        arguments = dict(entry["kwargs"])
        if "column" in arguments:
            arguments["column"] = aliases[arguments["column"]]
        expectations.append({**entry, "kwargs": arguments, "meta": {"position": position}})
    results = batch.validate(
        gx.ExpectationSuite("snapshot", expectations=expectations),
        result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
    ).results
    failures: dict[int, float | None] = dict.fromkeys(range(len(suite)))
    for result in results:
        position = result.expectation_config.meta["position"]
        if result.success:
            del failures[position]
        else:
            failures[position] = result.result.get("unexpected_percent")
    return failures
