"""A heat map for each pair's second-order effect."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Floats
from ..tables import require_count
from . import heat, style
from .effects import explained

if TYPE_CHECKING:
    from ..effects.surfaces import Surface, Surfaces

_HEAD = 0.56
_SHADES = 6


def surfaces_figure(result: "Surfaces", output: object, most: int) -> Figure:
    ranked = sorted(result.surfaces.values(), key=lambda surface: -surface.strength)
    shown = ranked[: require_count("most", most, 1, 60)]
    sizes = np.sum([np.tensordot(s.weight, s.effect**2, 2) for s in shown], axis=0)
    chosen = heat.chosen_output(result.outputs, output, sizes)
    columns = min(len(shown), 2)
    figure = style.new_figure(
        max(heat.WIDTH * columns, 6.2), _HEAD + heat.HEIGHT * math.ceil(len(shown) / columns)
    )
    title = f"Interactions in {explained(result, [chosen])}"
    if len(shown) < len(ranked):
        title += f" ({len(shown)} of {len(ranked):,} pairs)"
    style.write(figure, 0.12, 0.26, title, size=style.TITLE, bold=True)
    how = f"2D ALE, without main effects. {heat.KEY}"
    style.write(figure, 0.12, 0.46, how, size=style.SMALL, colour=style.MUTED)
    for index, surface in enumerate(shown):
        row, column = divmod(index, columns)
        _panel(figure, (heat.WIDTH * column, _HEAD + heat.HEIGHT * row), surface, chosen)
    return figure


def _panel(figure: Figure, corner: tuple[float, float], surface: "Surface", output: int) -> None:
    effect, count = surface.effect[..., output], surface.count
    sides = []
    for feature, kind, values, has_missing in zip(
        surface.features, surface.kinds, surface.values, surface.has_missing, strict=True
    ):
        known = len(values) - has_missing
        if kind == "numeric" and known > 1:
            sides.append(heat.numeric_side(feature, values, has_missing))
            effect = _between_edges(effect, known)
            count = count[1:]
        else:
            side, shown = heat.level_side(feature, values, count.sum(axis=1))
            sides.append(side)
            effect, count = effect[shown], count[shown]
        effect, count = effect.T, count.T
    note = f"Strength {surface.strength:.1%} of the predictions' standard deviation"
    held = np.kron(count > 0, np.ones(np.floor_divide(effect.shape, count.shape), bool))
    limit = float(np.abs(effect[held]).max(initial=0)) * (surface.strength > 1e-9)
    heading = " \u00d7 ".join(style.label(name, 1.9) for name in surface.features), note
    heat.heat_panel(figure, corner, heading, sides, effect, count == 0, limit)


def _between_edges(effect: Floats, edges: int) -> Floats:
    """Several lines to each bin, shading from edge to edge, and as many for missing."""
    along = ((np.arange(_SHADES) + 0.5) / _SHADES)[:, None]
    shaded = effect[: edges - 1, None] * (1 - along) + effect[1:edges, None] * along
    return np.vstack([*shaded, effect[edges:].repeat(_SHADES, axis=0)])
