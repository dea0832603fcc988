"""Shapley values, with what they were measured against."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import InputError, WhydriftError
from ..models.adapter import Scale
from ..tables import require_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Method: TypeAlias = Literal["tree", "path_dependent", "linear", "exact", "kernel"]


@dataclass(frozen=True, eq=False)
class ShapValues:
    """Each feature's share of the way from ``base_values`` to each row's prediction.

    Results that differ in scale, background or perturbation answer different questions, and are
    not to be compared. A share describes the model; it is not a cause in the world.
    """

    #: (rows, features, outputs).
    values: Floats = field(repr=False)
    #: (outputs,): the mean prediction over the background.
    base_values: Floats
    #: (rows, outputs), on ``scale``.
    predictions: Floats = field(repr=False)
    features: tuple[str, ...]
    outputs: tuple[str, ...]
    #: The explained rows: their positions in X, and their values.
    rows: Ints = field(repr=False)
    data: pd.DataFrame = field(repr=False)
    scale: Scale
    method: Method
    #: The rows of the background, and how many of them were mixed with the explained rows. Only
    #: KernelSHAP may use fewer than all. Path-dependent values have none.
    background_rows: int
    background_used: int
    #: For KernelSHAP, the predictions allowed for each explained row.
    samples: int | None
    #: The largest gap between a prediction and the base value plus the row's values.
    additivity_error: float
    path: str

    @property
    def perturbation(self) -> Literal["interventional", "path_dependent"]:
        return "path_dependent" if self.method == "path_dependent" else "interventional"

    @property
    def mean_absolute(self) -> Floats:
        """(features, outputs): the usual measure of a feature's importance over all rows."""
        return np.array([np.abs(value).mean(axis=0) for value in self.values.swapaxes(0, 1)])

    def to_frame(self) -> pd.DataFrame:
        """One line per row, feature and output: ``row, feature, output, value``."""
        rows, features, outputs = self.values.shape
        feature = np.tile(np.repeat(np.arange(features), outputs), rows)
        output = np.tile(np.arange(outputs), rows * features)
        columns = {
            "row": np.repeat(self.rows, features * outputs),
            "feature": pd.Categorical.from_codes(feature, self.features),
            "output": pd.Categorical.from_codes(output, self.outputs),
            "value": self.values.flatten(),
        }
        return pd.DataFrame(columns, copy=False)

    def to_shap(self) -> Any:
        """A ``shap.Explanation``. As in shap, a single output has no axis of its own."""
        try:
            from shap import Explanation
        except ImportError as error:
            raise WhydriftError("This needs shap. Install it with `pip install shap`.") from error
        single = len(self.outputs) == 1
        base = np.tile(self.base_values, (len(self.rows), 1))
        return Explanation(
            self.values[..., 0] if single else self.values,
            base_values=base[:, 0] if single else base,
            data=self.data.to_numpy(),
            feature_names=list(self.features),
            output_names=None if single else list(self.outputs),
        )

    def plot(
        self,
        kind: Literal["bars", "beeswarm", "waterfall"] | None = None,
        *,
        row: int | None = None,
        output: Any = None,
        most: int = 15,
    ) -> "Figure":
        """Draw the ``most`` features with the largest values.

        ``"bars"`` shows mean absolute values, ``"beeswarm"`` every row's, and ``"waterfall"``
        those of the one at position ``row`` in X. The default is a waterfall for a single row,
        and else bars. ``output`` names a class; by default bars show all classes, a waterfall the
        one with the highest prediction, and a beeswarm the one with the largest values.
        """
        from ..plots import shapley

        most = require_count("most", most, 1, 1000)
        kind = kind or ("waterfall" if row is not None or len(self.rows) == 1 else "bars")
        if kind == "waterfall":
            return shapley.waterfall(self, row, output, most)
        if kind not in ("bars", "beeswarm"):
            raise InputError(
                f"There is no plot {kind!r}. Choose 'bars', 'beeswarm' or 'waterfall'."
            )
        return (shapley.bars if kind == "bars" else shapley.beeswarm)(self, output, most)
