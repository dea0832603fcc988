"""Shapley values as bars, as a beeswarm and as a waterfall."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ..arrays import Floats
from ..effects.axes import numbers_of
from ..seeding import sample_rows
from . import rows, style
from .heat import chosen_output

if TYPE_CHECKING:
    from ..shapley.result import ShapValues

MOST_DOTS = 2000
#: Columns across the plot, within which dots are stacked.
SWARM_COLUMNS = 120
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("size", [rows.LOWERS, "#a985b8", "#f08a2c"])
_NO_SIZE = "#9aa3b0"
_METHODS = {
    "tree": "TreeSHAP",
    "path_dependent": "TreeSHAP",
    "linear": "Linear SHAP",
    "exact": "Exact",
    "kernel": "KernelSHAP estimate",
}


def bars(result: "ShapValues", output: object, most: int) -> Figure:
    """Mean absolute values. Several outputs are stacked, the lesser ones as one."""
    sizes, names = result.mean_absolute, list(result.outputs)
    if output is not None:
        chosen = chosen_output(names, output, sizes.sum(axis=0))
        sizes, names = sizes[:, [chosen]], [names[chosen]]
    stacked = len(names) > 1
    words = f"{result.scale}, summed" if stacked else rows.scale_words(result.scale, names[0])
    named, pooled = rows.largest_first(sizes.sum(axis=0), len(style.SERIES) - 1)
    key = [
        (names[k], style.Look(look.colour)) for k, look in zip(named, style.SERIES, strict=False)
    ]
    if len(pooled):
        key.append((f"{len(pooled):,} others", style.Look(style.RULE)))
    order = np.argsort(-sizes.sum(axis=1), kind="stable")[:most]
    parts = np.column_stack([sizes[order][:, named], sizes[order][:, pooled].sum(axis=1)])

    labels = style.labels((result.features[j] for j in order), rows.LABEL_WIDTH)
    title = f"Mean absolute Shapley value{_part(len(order), len(result.features))}"
    subtitle = f"{len(result.rows):,} rows; {_basis(result, words)}"
    figure, axes = rows.lined_figure(title, subtitle, labels, right=0.7, above=0.25 * stacked)
    ends = parts.cumsum(axis=1)
    for part, end, (_, look) in zip(parts.T, ends.T, key, strict=False):
        axes.barh(range(len(order)), part, 0.66, end - part, color=look.colour, edgecolor="white")
    rows.label_lines(axes, labels, np.append(ends, 0), 0.02)
    axes.set_xlim(left=0)
    rows.write_beside(axes, [style.number(total) for total in ends[:, -1]])
    if stacked:
        style.write_key(figure, 0.12, rows.TOP + 0.08, key, bars=True)
    return figure


def beeswarm(result: "ShapValues", output: object, most: int) -> Figure:
    """A dot for each row and feature, coloured by the rank of the feature's value."""
    sizes = result.mean_absolute
    chosen = chosen_output(result.outputs, output, sizes.sum(axis=0))
    order = np.argsort(-sizes[:, chosen], kind="stable")[:most]
    sample = sample_rows(len(result.rows), MOST_DOTS, 0, "beeswarm")
    values = result.values[sample][:, order, chosen]

    labels = style.labels((result.features[j] for j in order), rows.LABEL_WIDTH)
    count = f"{len(sample):,} of " * (len(sample) < len(result.rows)) + f"{len(result.rows):,} rows"
    words = rows.scale_words(result.scale, result.outputs[chosen])
    title = f"Shapley values{_part(len(order), len(result.features))}"
    figure, axes = rows.lined_figure(title, f"{count}; {_basis(result, words)}", labels, above=0.25)
    rows.label_lines(axes, labels, np.append(values, 0))
    axes.axvline(0, color=style.RULE, linewidth=0.8, zorder=0.8)
    low, high = axes.get_xlim()
    heights = [line + _spread((x - low) / (high - low)) for line, x in enumerate(values.T)]
    ranks = np.concatenate([_ranks(result.data.iloc[sample, j]) for j in order])
    colours = _LOW_TO_HIGH.with_extremes(bad=_NO_SIZE)(ranks)
    dots = {"s": 5 if len(sample) > 200 else 12, "linewidths": 0, "rasterized": True}
    axes.scatter(values.T.ravel(), np.concatenate(heights), c=colours, **dots)  # type: ignore[arg-type]
    key = [("low value", style.Look(rows.LOWERS)), ("high value", style.Look("#f08a2c"))]
    if np.isnan(ranks).any():
        key.append(("a category, or missing", style.Look(_NO_SIZE)))
    style.write_key(figure, 0.12, rows.TOP + 0.08, key, bars=True)
    return figure


def waterfall(result: "ShapValues", row: int | None, output: object, most: int) -> Figure:
    """One row's way from the base value, on top, to its prediction."""
    at = rows.chosen_row(result.rows, row)
    chosen = chosen_output(result.outputs, output, result.predictions[at])
    values, base = result.values[at, :, chosen], float(result.base_values[chosen])
    shown, rest = rows.largest_first(np.abs(values), most)
    steps = values[shown].tolist()
    labels = [
        rows.described(result.features[j], rows.value_words(result.data.iloc[at, j])) for j in shown
    ]
    if len(rest):
        steps.append(values[rest].sum())
        labels.append(f"{len(rest):,} other features")
    labels = ["Base value", *labels, "Prediction"]
    levels = base + np.cumsum([0, *steps])

    words = rows.scale_words(result.scale, result.outputs[chosen])
    title = f"Shapley values of row {result.rows[at]}"
    figure, axes = rows.lined_figure(title, _basis(result, words), labels, right=0.85)
    lines = np.arange(1, len(steps) + 1)
    colours = [rows.RAISES if step > 0 else rows.LOWERS for step in steps]
    axes.barh(lines, steps, 0.62, levels[:-1], color=colours)
    joints = np.arange(len(levels))
    axes.vlines(levels, joints, joints + 1, color=style.MUTED, linewidth=0.7, zorder=0.9)
    axes.plot(levels[[0, -1]], [0, len(labels) - 1], "o", color=style.INK, markersize=5)
    rows.label_lines(axes, labels, levels)
    first, last = style.numbers([base, result.predictions[at, chosen]])
    signed = ["+" * bool(step > 0) + style.number(step) for step in steps]
    rows.write_beside(axes, [first, *signed, last])
    return figure


def _part(shown: int, features: int) -> str:
    return f" ({shown} of {features:,} features)" if shown < features else ""


def _basis(result: "ShapValues", words: str) -> str:
    count = result.background_rows
    against = f"interventional, {count:,} background row{'s' * (count > 1)}"
    if result.background_used < count:
        against = f"interventional, {result.background_used:,} of {count:,} background rows"
    return f"{words}; {_METHODS[result.method]}, {against if count else 'path-dependent'}"


def _spread(across: Floats) -> Floats:
    """Offsets that stack the dots of each column above and below the line in turn."""
    columns = pd.Series((across * SWARM_COLUMNS).astype(int))
    place = columns.groupby(columns).cumcount().to_numpy()
    offsets = (place + 1) // 2 * (-1) ** place
    # The root keeps a thin tail visible beside a tall stack.
    return np.asarray(0.4 * np.sign(offsets) * np.sqrt(np.abs(offsets) / max(offsets.max(), 8)))


def _ranks(column: pd.Series) -> Floats:
    """From 0 for the lowest value to 1 for the highest; NaN for values without a size."""
    numbers = numbers_of(column)
    if getattr(column.dtype, "ordered", False):
        numbers = np.where(column.isna(), np.nan, column.cat.codes)
    ranks = pd.Series(np.nan if numbers is None else numbers, range(len(column))).rank()
    low, high = ranks.min(), ranks.max()
    return np.asarray((ranks - low) / (high - low) if high > low else 0 * ranks + 0.5)
