"""The result of 2D ALE: a surface for each pair of features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Array, Bools, Floats, Ints
from ..models.adapter import Scale
from .axes import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Surface:
    """What two features do together, beyond what each does alone.

    Along each feature, the points are those of its `Curve`: bin edges or levels, then missing.
    """

    features: Pair
    kinds: tuple[Kind, Kind]
    values: tuple[Array, Array]
    has_missing: tuple[bool, bool]
    #: (points of the first, points of the second, outputs).
    effect: Floats
    #: The rows in the cell that ends at each point, and whether that cell has none.
    count: Ints
    empty: Bools
    #: The share of all rows that each point stands for.
    weight: Floats
    #: The root mean square of the effect over the rows, with the outputs' squares added up.
    rms: float
    #: ``rms`` as a share of the standard deviation of the predictions.
    strength: float


@dataclass(frozen=True, eq=False)
class Surfaces:
    """A surface for each pair: in the order asked for, or else the strongest first."""

    surfaces: Mapping[Pair, Surface]
    outputs: tuple[str, ...]
    scale: Scale
    path: str

    def __getitem__(self, pair: Pair) -> Surface:
        """The surface of a pair, named in either order. Its ``features`` give its own order."""
        first, second = pair
        return self.surfaces[pair if pair in self.surfaces else (second, first)]

    def strengths(self) -> pd.DataFrame:
        """One row per pair. ``empty`` is the share of its cells that hold no rows."""
        rows = [
            (*pair, s.strength, s.rms, s.empty.sum() / max(s.empty.sum() + (s.count > 0).sum(), 1))
            for pair, s in self.surfaces.items()
        ]
        return pd.DataFrame(rows, columns=["feature_1", "feature_2", "strength", "rms", "empty"])

    def to_frame(self) -> pd.DataFrame:
        """One row per pair, output and point."""
        return pd.concat(map(self._frame_of, self.surfaces.values()), ignore_index=True)

    def _frame_of(self, surface: Surface) -> pd.DataFrame:
        effect = np.moveaxis(surface.effect, -1, 0)
        output, first, second = np.indices(effect.shape).reshape(3, -1)
        return pd.DataFrame(
            {
                "feature_1": surface.features[0],
                "feature_2": surface.features[1],
                "output": np.array(self.outputs)[output],
                "value_1": surface.values[0][first],
                "value_2": surface.values[1][second],
                "effect": effect.ravel(),
                "count": surface.count[first, second],
                "empty": surface.empty[first, second],
                "strength": surface.strength,
            }
        )

    def plot(self, *, output: str | None = None, most: int = 12) -> "Figure":
        """Heat maps of the ``most`` strongest pairs, by default for the output that has most."""
        from ..plots.surfaces import surfaces_figure

        return surfaces_figure(self, output, most)
