"""The largest changes that harmless retraining explains, for each of the adaptive checks."""

from dataclasses import dataclass

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.contrast import Contrast


@dataclass(frozen=True, eq=False)
class Noise:
    contrast: Contrast

    def points(self, feature: str) -> Floats:
        pair = self.contrast.curves[feature]
        assert pair is not None
        if pair.variance is None:
            return np.full(len(pair.old), 0.2)
        return np.maximum(0.06, 5 * np.sqrt(pair.variance.sum(axis=1)) / self.contrast.unit)

    def number(self, kind: str, feature: str | None = None) -> float:
        variance = self.contrast.pair(kind, feature)[2]
        return (
            0.15
            if variance is None
            else max(0.06, 7 * float(np.sqrt(variance.sum())) / self.contrast.unit)
        )
