"""LIME's explanations, with how well they fit and how far they can be trusted."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array, Bools, Floats, Ints
from ..models.adapter import Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The other kernel widths that are tried, as multiples of the chosen one.
WIDTH_FACTORS = (0.5, 2.0)


@dataclass(frozen=True, eq=False)
class Lime:
    """A weight is how much higher the prediction is, near the row, where a condition holds."""

    #: The explained rows, as positions in X.
    rows: Ints
    features: tuple[str, ...]
    outputs: tuple[str, ...]
    #: (rows, features): each row's bin in words, such as "<= 30".
    conditions: Array = field(repr=False)
    #: (rows, features, outputs). A feature that was not selected weighs zero.
    weights: Floats = field(repr=False)
    selected: Bools = field(repr=False)
    #: (rows, outputs): the local model's intercept, the model's own prediction, and the share of
    #: its weighted variance among the neighbours that the local model explains.
    intercepts: Floats = field(repr=False)
    predictions: Floats = field(repr=False)
    r2: Floats = field(repr=False)
    #: (rows,): how many neighbours of equal weight would hold as much information.
    effective_samples: Floats = field(repr=False)
    #: As ``weights``, over resamples of the neighbours, which stand for other seeds: a weight's
    #: spread, how often its feature is selected, and how often its sign is the same.
    std: Floats = field(repr=False)
    selection_rate: Floats = field(repr=False)
    sign_stability: Floats = field(repr=False)
    #: (rows, features, outputs, 2): the weights with half and with twice the kernel width.
    weights_by_width: Floats = field(repr=False)
    scale: Scale
    samples: int
    kernel_width: float
    path: str

    @property
    def local_predictions(self) -> Floats:
        """(rows, outputs): what the local model predicts for the row itself."""
        return np.asarray(self.intercepts + self.weights.sum(axis=1))

    def to_frame(self) -> pd.DataFrame:
        """One line per row, feature and output, with the stability and the row's local fit."""
        columns = {
            "row": self.rows[:, None, None],
            "feature": np.array(self.features, object)[:, None],
            "output": np.array(self.outputs, object),
            "condition": self.conditions[..., None],
            "weight": self.weights,
            "selected": self.selected,
            "std": self.std,
            "selection_rate": self.selection_rate,
            "sign_stability": self.sign_stability,
            "weight_narrow": self.weights_by_width[..., 0],
            "weight_wide": self.weights_by_width[..., 1],
            "r2": self.r2[:, None],
            "local_prediction": self.local_predictions[:, None],
            "prediction": self.predictions[:, None],
        }
        shape = self.weights.shape
        return pd.DataFrame({key: np.broadcast_to(v, shape).ravel() for key, v in columns.items()})

    def plot(self, *, row: int | None = None, output: Any = None) -> "Figure":
        """Draw the weights of the row at position ``row`` in X, by default the first explained.

        ``output`` names a class; by default it is the one with the highest prediction.
        """
        from ..plots import lime

        return lime.weights(self, row, output)
