"""Fresh data cut into periods of time, each judged against the same reference rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.gate.windows import Reference

MAX_WINDOWS = 400
#: Unless told, the shortest period that gives at most this many windows, of about this many rows.
_USUAL_WINDOWS, _USUAL_ROWS = 36, 200
_PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


@dataclass(frozen=True)
class Window:
    """The first and last time among a window's rows, and its verdict."""

    start: Any
    end: Any
    rows: int
    verdict: Verdict


@dataclass(frozen=True)
class WindowSeries:
    windows: tuple[Window, ...]

    @property
    def verdict(self) -> Verdict:
        """The verdict on the latest window."""
        return self.windows[-1].verdict

    def to_frame(self) -> pd.DataFrame:
        """One row for each window and check. ``status`` is the window's."""
        rows = [
            (w.start, w.end, w.rows, w.verdict.status, c.check, c.feature, c.value, c.warn, c.fail)
            for w in self.windows
            for c in w.verdict.checks
        ]
        names = ["start", "end", "rows", "status", "check", "feature", "value", "warn", "fail"]
        return pd.DataFrame(rows, columns=names)


def window_series(
    model: Any,
    X_reference: Any,
    X_new: Any,
    times: Any,
    y_reference: Any = None,
    y_new: Any = None,
    *,
    every: str | None = None,
    policy: Policy | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> WindowSeries:
    """Run ``compare_windows`` on each period of the fresh rows.

    ``times`` holds a date or a number for each fresh row. ``every`` is hour, day, week, month,
    quarter or year; by default one is chosen. Periods with few rows join a neighbour.
    """
    reference = Reference.of(model, X_reference, y_reference, settings or Settings(), seed)
    fresh = reference.read(X_new, y_new)
    moments = _read_times(times, len(fresh))
    periods = _periods(moments, every)
    if periods.nunique() > MAX_WINDOWS:
        raise InputError(f"That makes over {MAX_WINDOWS} windows. Choose a longer period.")
    return WindowSeries(
        tuple(
            Window(
                moments[rows].min(),
                moments[rows].max(),
                len(rows),
                reference.judge(fresh.take(rows), policy or Policy()),
            )
            for rows in _joined(periods, least=30)
        )
    )


def _read_times(times: Any, rows: int) -> pd.Series:
    moments = pd.Series(times).reset_index(drop=True)
    if moments.dtype.kind not in "iufM":
        moments = pd.to_datetime(moments, format="ISO8601", utc=True, errors="coerce")
    if len(moments) != rows or moments.isna().any():
        raise InputError(
            f"Each of the {rows:,} fresh rows needs a time, as a date (2025-01-31) or a number, "
            f"and {moments.notna().sum():,} were given. Mend the time column."
        )
    return moments


def _periods(moments: pd.Series, every: str | None) -> pd.Series:
    most = int(np.clip(len(moments) // _USUAL_ROWS, 2, _USUAL_WINDOWS))
    if moments.dtype.kind != "M":
        if every is not None:
            raise InputError("The times are plain numbers, so leave the period out.")
        if moments.nunique() <= most:
            return moments
        return moments.rank(method="min") * most // (len(moments) + 1)
    local = moments.dt.tz_localize(None)
    if every is None:
        options = (local.dt.to_period(period) for period in _PERIODS.values())
        return next((each for each in options if each.nunique() <= most), local.dt.year)
    return local.dt.to_period(period_named(every))


def period_named(every: str) -> str:
    """pandas' code for a period such as "month"."""
    period = _PERIODS.get(every.lower(), every)
    if period not in _PERIODS.values():
        raise InputError(f"There is no period {every!r}. Choose {', '.join(_PERIODS)}.")
    return period


def _joined(periods: pd.Series, least: int) -> list[Any]:
    """The rows of each period in order, with a small period joined to its neighbour."""
    windows: list[Any] = []
    for _, rows in sorted(periods.groupby(periods).indices.items()):
        if windows and len(windows[-1]) < least:
            rows = np.concatenate([windows.pop(), rows])
        windows.append(rows)
    if len(windows) > 1 and len(windows[-1]) < least:
        windows[-2:] = [np.concatenate(windows[-2:])]
    return windows
