"""A measure of each feature over versions or over time, so that slow creep shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from whydrift.explainers.plots import style
from whydrift.monitoring.plots import focus

_PLOT, _KEY_WIDTH, _KEY_ROW = 2.3, 2.0, 0.22
_BREACHES = {"warn": ("^", style.CAUTION), "fail": ("X", style.ALARM)}


def history_figure(
    history: pd.DataFrame, *, width: float = focus.WIDTH, titled: bool = True
) -> Figure:
    """Distance from the baseline, from a table of ``version, feature, distance, fail, status``."""
    table = history.rename(columns={"version": "step", "distance": "value"})
    steps = list(table["step"].unique())
    return _trend(
        table,
        steps,
        [f"v{step}" if str(step).isdecimal() else str(step) for step in steps],
        "Distance from the baseline, by version" if titled else "",
        "Between each feature's curves, in standard deviations of the predictions",
        width,
    )


def windows_figure(series: pd.DataFrame, check: str = "input_shift") -> Figure:
    """One check, from a table of ``start, check, feature, value, fail, status``."""
    steps = sorted(series["start"].unique())
    table = series[series["check"] == check].rename(columns={"start": "step"})
    starts = pd.Index(steps)
    if isinstance(starts, pd.DatetimeIndex):
        starts = starts.strftime("%Y-%m-%d" if starts.is_normalized else "%m-%d %H:%M")
    return _trend(
        table.fillna({"feature": "the model"}),
        steps,
        list(map(str, starts)),
        "Fresh data against the snapshot, by window",
        "How far each feature's changed distribution moves the predictions"
        if check == "input_shift"
        else check,
    )


def _trend(
    table: pd.DataFrame,
    steps: Sequence[object],
    labels: list[str],
    title: str,
    measure: str,
    width: float = focus.WIDTH,
) -> Figure:
    table = table.dropna(subset="value")
    top, beside = 0.7 if title else 0.1, width > 5  # a narrow figure has its key below
    entries = min(table["feature"].nunique(), len(style.SERIES) + 1)
    figure = style.new_figure(width, top + _PLOT + 0.35 + (0 if beside else _KEY_ROW * entries))
    across = width - 0.75 - _KEY_WIDTH * beside
    style.write(figure, 0.12, 0.26, title, size=style.TITLE, bold=True)
    if table.empty:
        style.write(figure, 0.12, 0.46, "Nothing was measured.", colour=style.MUTED)
        return figure
    if title:
        note = f"{measure}.  ▲ warning   ✖ failure"
        style.write(figure, 0.12, 0.46, note, size=style.SMALL, colour=style.MUTED)

    table = table.assign(x=pd.Index(steps).get_indexer(table["step"]))
    lines = table.pivot_table("value", "feature", "x", "max").reindex(columns=range(len(steps)))
    severity = table["status"].map({"warn": 1, "fail": 2}).fillna(0).groupby(table["feature"]).max()
    ranking = pd.DataFrame({"severity": severity, "peak": lines.max(axis=1)})
    lines = lines.loc[ranking.sort_values(["severity", "peak"], ascending=False).index]
    named, others = lines.head(len(style.SERIES)), lines.iloc[len(style.SERIES) :]
    limits = table["fail"].dropna().unique()
    limit = float(limits[0]) if len(limits) == 1 else None  # limits that follow noise have no line
    high = 1.08 * max(table["value"].max(), limit or 0) or 1.0

    axes = style.new_axes(figure, 0.62, top, across, _PLOT)
    x = np.arange(len(steps))
    faint = [np.c_[x, line] for line in others.to_numpy()]
    axes.add_collection(LineCollection(faint, colors=style.RULE, linewidths=0.7), autolim=False)
    for line, look in zip(named.to_numpy(), style.SERIES, strict=False):
        points: dict[str, Any] = {"marker": look.marker, "markersize": 3 if len(steps) <= 40 else 0}
        axes.plot(x, line, color=look.colour, linestyle=look.dash, linewidth=1.5, **points)
    _mark_breaches(axes, table, large=len(steps) <= 40)
    if limit is not None:
        axes.axhline(limit, color=style.ALARM, linewidth=0.8)
        text = f"limit {style.number(limit)}"
        axes.text(-0.25, limit + high * 0.015, text, **style.lettering(text, 7.5, style.ALARM))

    widest = max(style.text_width(text, style.SMALL) for text in labels) + 0.25
    ticks = x[::-1][:: int(np.ceil(len(steps) * widest / across))][::-1]
    style.set_ticks(axes, "x", ticks.tolist(), [style.label(labels[at], 1.2) for at in ticks])
    style.set_ticks(axes, "y", style.round_ticks(0, high, 5), grid=True)
    axes.set(xlim=(-0.3, len(steps) - 0.7), ylim=(min(table["value"].min(), -0.02 * high), high))

    key = list(zip(named.index, style.SERIES, strict=False))
    if len(others):
        key.append((f"{len(others):,} more", style.Look(style.RULE)))
    left, first = (width - _KEY_WIDTH, top + 0.15) if beside else (0.62, top + _PLOT + 0.48)
    for row, entry in enumerate(key):
        style.write_key(figure, left, first + _KEY_ROW * row, [entry])
    return figure


def _mark_breaches(axes: Axes, table: pd.DataFrame, large: bool) -> None:
    for status, (marker, colour) in _BREACHES.items():
        rows = table[table["status"] == status]
        rim: dict[str, Any] = {
            "markeredgecolor": "white",
            "markeredgewidth": 0.5,
            "markersize": 8 if large else 5,
        }
        axes.plot(rows["x"], rows["value"], linestyle="", marker=marker, color=colour, **rim)
