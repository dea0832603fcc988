"""The result of every variant of permutation importance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Floats, Ints
from ..tables import require_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Form: TypeAlias = Literal["difference", "ratio"]
Method: TypeAlias = Literal["permute", "conditional", "knockoff"]

CONFIDENCE = 0.95


def margin_of(raw: Floats) -> Floats:
    """Half the width of the 95% interval of each line's mean. One repeat gives NaN."""
    freedom = np.isfinite(raw).sum(axis=1) - 1.0
    freedom[freedom < 1] = np.nan
    quantile = stdtrit(freedom, (1 + CONFIDENCE) / 2)
    return np.asarray(quantile * np.nanstd(raw, axis=1) / np.sqrt(freedom))


@dataclass(frozen=True, eq=False)
class Importance:
    """How much worse the score gets when a feature is shuffled; larger is more important."""

    features: tuple[str, ...]
    #: One value for each (feature, repeat), and NaN for the repeats that early stopping spared.
    raw: Floats
    metric: str
    #: The score with nothing shuffled.
    score: float
    form: Form
    #: The rows that were scored: those with a label.
    rows: int
    path: str
    method: Method = "permute"
    #: The members of each of ``features`` that is a group.
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The feature that is known to be pure noise, if there is one.
    probe: str | None = None
    #: Each feature's share of the importance that the model itself reports, if asked for.
    builtin: Floats | None = None

    @property
    def mean(self) -> Floats:
        return np.asarray(np.nanmean(self.raw, axis=1))

    @property
    def std(self) -> Floats:
        """The spread over repeats, as scikit-learn gives it."""
        return np.asarray(np.nanstd(self.raw, axis=1))

    @property
    def lower(self) -> Floats:
        """The 95% interval of the mean, over shuffles of these rows."""
        return self.mean - margin_of(self.raw)

    @property
    def upper(self) -> Floats:
        return self.mean + margin_of(self.raw)

    @property
    def repeats(self) -> Ints:
        return np.asarray(np.isfinite(self.raw).sum(axis=1))

    @property
    def probe_rank(self) -> int | None:
        """The probe's place, from 1. A high place discredits the model or the measurement."""
        if self.probe is None:
            return None
        return int((self.mean >= self.mean[self.features.index(self.probe)]).sum())

    def to_frame(self) -> pd.DataFrame:
        """One row per feature or group. ``above_probe`` says which clearly beat pure noise."""
        names = ("mean", "std", "lower", "upper", "repeats")
        frame = pd.DataFrame({"feature": self.features} | {n: getattr(self, n) for n in names})
        if self.probe is not None:
            frame["above_probe"] = self.lower > self.upper[self.features.index(self.probe)]
        if self.builtin is not None:
            frame["builtin"] = self.builtin
        return frame

    def plot(self, *, most: int = 25) -> "Figure":
        """Draw the ``most`` important features."""
        from ..plots.importance import importance_figure

        return importance_figure(self, most=require_count("most", most, 1, 1000))
