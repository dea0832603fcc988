"""The result of every method that gives one curve per feature."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Ints
from ..models.adapter import Scale
from .axes import Axis, Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Curve:
    """One feature's effect. If the feature has missing values, they are the last point."""

    feature: str
    kind: Kind
    #: Bin edges or levels, in order. The missing point is NaN among numbers, and else None.
    values: Array
    #: (points, outputs), as are the ends of the 95% band.
    effect: Floats
    lower: Floats
    upper: Floats
    #: The rows at each level, or in the bin that ends at each edge.
    count: Ints
    #: The share of all rows that each point stands for.
    weight: Floats
    has_missing: bool
    #: The bootstrap curves behind the band: (replicates, points, outputs).
    replicates: Floats
    note: str = ""


def curve_on(axis: Axis, effect: Floats, band: Floats, replicates: Floats) -> Curve:
    """A curve at an axis's points, followed by the missing point if there is one."""
    values, count, mass = axis.values, axis.counts, axis.mass
    if missing := len(axis.missing_rows):
        values = np.append(values, np.nan if values.dtype.kind in "iuf" else _nothing(values))
        count, mass = np.append(count, missing), np.append(mass, missing)
    note = "" if len(values) > 1 else "constant in this table, so its effect cannot be measured"
    weight = mass / max(mass.sum(), 1)
    lower, upper = band
    return Curve(
        axis.feature, axis.kind, values, effect, lower, upper, count, weight, bool(missing),
        replicates, note,
    )  # fmt: skip


def _nothing(values: Array) -> Any:
    return np.array(["NaT"], values.dtype) if values.dtype.kind in "mM" else None


@dataclass(frozen=True, eq=False)
class Effects:
    """A curve for each feature, by one method."""

    method: str
    curves: Mapping[str, Curve]
    outputs: tuple[str, ...]
    scale: Scale
    path: str

    def __getitem__(self, feature: str) -> Curve:
        return self.curves[feature]

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, output and point. ``note`` flags what could not be measured."""
        curves, width = self.curves.values(), len(self.outputs)
        sizes = [len(curve.values) * width for curve in curves]
        numeric = all(curve.values.dtype.kind in "iuf" for curve in curves)
        values = [c.values if numeric else pd.Series(c.values).to_numpy(object) for c in curves]
        columns = {
            "feature": np.repeat(list(self.curves), sizes),
            "output": np.concatenate([np.repeat(self.outputs, len(c.values)) for c in curves]),
            "value": np.concatenate([np.tile(points, width) for points in values]),
        }
        for name in ("effect", "lower", "upper"):
            columns[name] = np.concatenate([getattr(c, name).T.ravel() for c in curves])
        columns["count"] = np.concatenate([np.tile(curve.count, width) for curve in curves])
        columns["note"] = np.repeat([curve.note for curve in curves], sizes)
        return pd.DataFrame(columns)

    def plot(self, features: Any = None, *, outputs: Any = None) -> "Figure":
        """Draw these features and classes; by default those that move most."""
        from ..plots.effects import effects_figure

        return effects_figure(self, features, outputs=outputs)
