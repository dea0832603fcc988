"""A purified model: the size of each term, then raw beside pure effects."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..arrays import Floats
from ..effects.axes import Axis, axis_of
from ..effects.curves import Curve, curve_on
from ..tables import require_count
from . import heat, marks, style
from .effects import effect_panel, explained

if TYPE_CHECKING:
    from ..purification.result import Purification
    from ..purification.terms import Term

_WIDTH = 2 * heat.WIDTH
_CURVE_HEIGHT, _BAR_HEIGHT, _HEADING = 2.3, 0.22, 0.5
_MOST_BARS = 12
#: Terms are read at this many quantiles of a feature, for curves and for maps.
_CURVE_POINTS, _MAP_POINTS = 100, 30


def purification_figure(
    result: "Purification", output: object, features: int, pairs: int
) -> Figure:
    chosen = heat.chosen_output(result.outputs, output, result.variance)
    ranked = sorted(result.terms, key=lambda term: -term.variance[chosen])
    flipped = {term.name for term in ranked if result.flips(term)[chosen]}
    mains = sorted(
        (term for term in ranked if len(term.features) == 1), key=lambda t: t.name not in flipped
    )
    # Flipped effects get up to a third of the panels, however small they are.
    features = require_count("features", features, 1, 60)
    first = mains[: min(len(flipped), math.ceil(features / 3))]
    mains = list(dict.fromkeys([*first, *(t for t in ranked if len(t.features) == 1)]))[:features]
    maps = [term for term in ranked if len(term.features) == 2]
    maps = maps[: require_count("pairs", pairs, 0, 30)]
    has_raw = mains[0].stored is not None

    bars = _bars(result, ranked, chosen)
    curves_top = 0.65 + _BAR_HEIGHT * len(bars) + 0.35
    maps_top = curves_top + _HEADING + _CURVE_HEIGHT * math.ceil(len(mains) / 3)
    map_rows = len(maps) if has_raw else math.ceil(len(maps) / 2)
    figure = style.new_figure(_WIDTH, maps_top + bool(maps) * _HEADING + heat.HEIGHT * map_rows)

    how = f"Share of the model's variance, under {result.weights} weights."
    if result.remainder:
        how = f"Share of variance, {result.weights} weights. Remainder: {result.remainder.holds}."
    _heading(figure, 0, f"Pure terms of {explained(result, [chosen])}", how)
    labels = style.labels((name for name, _ in bars), 3.2)
    margin = max(map(style.text_width, labels)) + 0.3
    axes = style.new_axes(figure, margin, 0.6, _WIDTH - margin - 0.3, _BAR_HEIGHT * len(bars))
    shares = np.array([share for _, share in bars])
    marks.interval_bars(axes, labels, [marks.Series(shares, shares, shares)])

    how = "" if has_raw else "The trees are too deep to have raw effects of low order."
    _heading(figure, curves_top, "Main effects", how)
    if has_raw:
        key = zip(("purified", "raw, centred"), style.SERIES, strict=False)
        style.write_key(figure, 0.12, curves_top + 0.46, list(key))
    for index, term in enumerate(mains):
        row, column = divmod(index, 3)
        box = _WIDTH / 3 * column, curves_top + _HEADING + _CURVE_HEIGHT * row
        curve = _curve(term, chosen)
        if term.name in flipped:
            curve = replace(curve, note="the sign flips")
        effect_panel(
            figure, (*box, _WIDTH / 3, _CURVE_HEIGHT), curve, range(1 + has_raw), None, True
        )

    if maps:
        _heading(figure, maps_top, "Interactions", heat.KEY)
    for index, term in enumerate(maps):
        row, column = (index, 0) if has_raw else divmod(index, 2)
        _maps(figure, (heat.WIDTH * column, maps_top + _HEADING + heat.HEIGHT * row), term, chosen)
    return figure


def _heading(figure: Figure, top: float, title: str, how: str) -> None:
    style.write(figure, 0.12, top + 0.26, title, size=style.TITLE, bold=True)
    style.write(figure, 0.12, top + 0.46, how, size=style.SMALL, colour=style.MUTED)


def _bars(result: "Purification", ranked: list["Term"], output: int) -> list[tuple[str, float]]:
    bars = [(_title(term), term.variance[output]) for term in ranked[:_MOST_BARS]]
    if rest := ranked[_MOST_BARS:]:
        bars.append((f"({len(rest):,} more terms)", sum(term.variance[output] for term in rest)))
    if result.remainder:
        bars.append(("(remainder)", result.remainder.variance[output]))
    return [(name, variance / (result.variance[output] or 1)) for name, variance in bars]


def _title(term: "Term") -> str:
    return " \u00d7 ".join(style.label(name, 3.1 / len(term.features)) for name in term.features)


def _axis(term: "Term", feature: str, points: int, few_values: int = 10) -> Axis:
    return axis_of(term.source.predictor.column(feature), points, few_values=few_values)


def _pure_and_raw(term: "Term", axes: list[Axis], output: int) -> list[Floats]:
    """The term at every combination of the axes' points, the missing ones too."""
    states = term.source.states
    donors = [np.r_[axis.donors, axis.missing_rows[:1]] for axis in axes]
    tables = [term.table] if term.stored is None else [term.table, term.stored]
    found = []
    for table in tables:
        sides = zip(table.key, table.grid, donors, strict=True)
        cells = np.ix_(*(side.of_state[states[j, rows]] for j, side, rows in sides))
        found.append(table.values[..., output][cells] - table.at(states)[:, output].mean())
    found[0] += term.on_rows()[:, output].mean()
    return found


def _curve(term: "Term", output: int) -> Curve:
    axis = _axis(term, term.features[0], _CURVE_POINTS)
    effect = np.column_stack(_pure_and_raw(term, [axis], output))
    return curve_on(axis, effect, np.array([effect, effect]), effect[None])


def _maps(figure: Figure, corner: tuple[float, float], term: "Term", output: int) -> None:
    axes = [_axis(term, feature, _MAP_POINTS, _MAP_POINTS) for feature in term.features]
    sides, shown, places = [], [], []
    for axis in axes:
        has_missing, known = bool(len(axis.missing_rows)), len(axis.values)
        values = pd.Series(axis.values).reindex(range(known + has_missing)).to_numpy()
        place = np.where(axis.cells < 0, -1, axis.cells + (axis.kind == "numeric"))
        place[axis.missing_rows] = known
        places.append(place)
        if axis.kind == "numeric":  # A bin shows the value at its upper edge.
            side, points = (
                heat.numeric_side(axis.feature, values, has_missing),
                range(1, len(values)),
            )
        elif known > heat.MOST_LEVELS and values.dtype.kind in "iuf":
            side, points = (
                heat.numeric_side(axis.feature, values, has_missing, 0.5),
                range(len(values)),
            )
        else:
            count = np.bincount(place[place >= 0], minlength=len(values))
            side, commonest = heat.level_side(axis.feature, values, count)
            points = commonest.tolist()
        sides.append(side)
        shown.append(points)
    maps, cells = _pure_and_raw(term, axes, output), np.ix_(*shown)
    empty = np.ones(maps[0].shape, bool)
    placed = np.min(places, axis=0) >= 0
    empty[places[0][placed], places[1][placed]] = False
    # One scale for both maps shows how much of the raw term was interaction at all.
    limit = max(float(np.abs(values[~empty]).max(initial=0)) for values in maps)
    named = list(zip(("Purified", "Raw, centred"), maps, strict=False))
    for column, (name, values) in enumerate(reversed(named)):
        at = corner[0] + heat.WIDTH * column, corner[1]
        heat.heat_panel(figure, at, (_title(term), name), sides, values[cells], empty[cells], limit)
