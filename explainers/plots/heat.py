"""Heat maps of two features. Cells are of equal size, so that no tail crowds out the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ..arrays import Array, Bools, Floats, Ints
from ..errors import InputError
from ..tables import listing
from . import style
from .effects import spelled

WIDTH, HEIGHT = 4.95, 3.5
MOST_LEVELS = 14
KEY = "Orange raises the output and blue lowers it; struck cells hold no rows."
_COLOURS = LinearSegmentedColormap.from_list(
    "effect", ["#0b3a7a", "#6f9fdc", "#f7f7f5", "#eda066", "#8f3600"]
)


@dataclass(frozen=True)
class Side:
    """A map's cells along one feature. Cell ``k`` lies between ``k`` and ``k + 1``."""

    feature: str
    ticks: Sequence[float]
    labels: Sequence[str]
    #: Whether the last cell, for missing values, is set apart.
    has_missing: bool
    are_levels: bool


def numeric_side(feature: str, values: Array, has_missing: bool, offset: float = 0) -> Side:
    """Label a few of the values: bin edges, or with an ``offset`` of a half, the cells' own."""
    known = len(values) - has_missing
    shown = np.unique(
        np.linspace(0, known - 1, known if known <= 7 else 6 - has_missing).round().astype(int)
    )
    if values.dtype.kind in "iuf":
        labels = style.numbers(values[shown].tolist())
    else:
        shown = shown[::2]
        labels = [spelled(value) for value in pd.Series(values[shown])]
    ticks = (shown + offset).tolist()
    if has_missing:
        cells = known - (offset == 0)
        room = [k for k, tick in enumerate(ticks) if cells + 0.5 - tick > 0.17 * (cells + 1)]
        ticks, labels = [*(ticks[k] for k in room), cells + 0.5], [labels[k] for k in room]
        labels.append("missing")
    return Side(feature, ticks, labels, has_missing, False)


def level_side(feature: str, values: Array, count: Ints) -> tuple[Side, Ints]:
    """A side for the commonest levels, and their positions."""
    shown = np.sort(np.argsort(-count, kind="stable")[:MOST_LEVELS])
    if len(shown) < len(values):
        feature += f" ({len(shown)} of {len(values):,} levels)"
    labels = [spelled(None if pd.isna(value) else value) for value in pd.Series(values[shown])]
    return Side(feature, (np.arange(len(shown)) + 0.5).tolist(), labels, False, True), shown


def chosen_output(outputs: Sequence[str], asked: object, sizes: Floats) -> int:
    """The output that was asked for, or else the one with the largest size."""
    if asked is None:
        return int(np.argmax(sizes))
    if str(asked) not in outputs:
        raise InputError(f"There is no output {asked!r}. Choose {listing(outputs)}.")
    return outputs.index(str(asked))


def heat_panel(
    figure: Figure,
    corner: tuple[float, float],
    heading: tuple[str, str],
    sides: Sequence[Side],
    values: Floats,
    empty: Bools,
    limit: float,
) -> None:
    """Draw ``values`` (first side, second side), in colours from ``-limit`` to ``limit``.

    ``empty`` has a value for each cell; ``values`` may have several.
    """
    left, top = corner
    across, up = sides
    if across.are_levels and (not up.are_levels or len(across.labels) > len(up.labels)):
        across, up, values, empty = up, across, values.T, empty.T  # Names read best in a column.
    small: dict[str, Any] = {"size": style.SMALL, "colour": style.MUTED}
    style.write(figure, left + 0.12, top + 0.22, heading[0], width=WIDTH - 0.3, bold=True)
    style.write(figure, left + 0.12, top + 0.38, heading[1], width=WIDTH - 0.3, **small)

    names = style.labels(up.labels, 1.15, style.SMALL)
    margin = max([0.45, *(style.text_width(text, style.SMALL) for text in names)]) + 0.4
    width = WIDTH - margin - 0.85
    below = style.labels(across.labels, 0.85, style.SMALL)
    longest = max((style.text_width(text, style.SMALL) for text in below), default=0)
    slanted = across.are_levels and (longest + 0.05) * len(below) > width
    height = HEIGHT - 1.1 - slanted * 0.6 * longest
    axes = style.new_axes(figure, left + margin, top + 0.5, width, height)
    limit = limit or 1.0
    mesh = (np.linspace(0, n, m + 1) for n, m in zip(empty.shape, values.shape, strict=True))
    axes.pcolormesh(*mesh, values.T, cmap=_COLOURS, vmin=-limit, vmax=limit, rasterized=True)
    strokes = np.argwhere(empty)[:, None] + np.array([[0, 0], [1, 1]])
    axes.add_collection(LineCollection(list(strokes), colors=style.MUTED, linewidths=0.4))
    for side, cells, rule in zip(
        (across, up), empty.shape, (axes.axvline, axes.axhline), strict=True
    ):
        if side.has_missing:
            rule(cells - 1, color="white", linewidth=2.5)
    style.set_ticks(axes, "x", across.ticks, below)
    style.set_ticks(axes, "y", up.ticks, names)
    for text in axes.get_xticklabels() if slanted else ():
        text.set(rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlim=(0, max(empty.shape[0], 1)), ylim=(0, max(empty.shape[1], 1)))
    middle = left + margin + width / 2
    style.write(figure, middle, top + HEIGHT - 0.2, across.feature, width=width, align="center")
    name = style.label(up.feature, height)
    at = (0.2 - margin) / width, 0.5
    axes.text(
        *at, name, transform=axes.transAxes, rotation=90, ha="center", va="center",
        **style.lettering(name),
    )  # fmt: skip

    bar = style.new_axes(figure, left + margin + width + 0.1, top + 0.5, 0.1, height)
    ramp = np.linspace(-limit, limit, 65)
    bar.pcolormesh([0, 1], ramp, ramp[1:, None], cmap=_COLOURS, rasterized=True)
    bar.yaxis.tick_right()
    style.set_ticks(bar, "y", style.round_ticks(-limit, limit))
    bar.set(xticks=[], xlim=(0, 1), ylim=(-limit, limit))
