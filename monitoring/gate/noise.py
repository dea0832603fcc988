"""The largest changes that harmless retraining explains, for each of the adaptive checks.

Each is a multiple of a scale. With a calibration the scale is the good versions' spread, pooled
with that of other features or regions, because six versions measure one variance badly. Without
one it comes from how far the *typical* feature or region moved, and from the snapshot's size.
The multiples are set on the benchmark's tuning tables, for the verdict as a whole.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.contrast import Contrast, CurvePair
from whydrift.monitoring.gate.profiles import Importance


class Multiples(NamedTuple):
    """How many of its scales a harmless change stays within."""

    region: float
    paired_region: float
    curve: float
    point: float
    reliance: float
    score: float


DEFAULT = Multiples(region=7.9, paired_region=8.5, curve=5.5, point=14, reliance=5.0, score=4.5)
CALIBRATED = Multiples(region=6.0, paired_region=5.8, curve=4.2, point=6.5, reliance=4.6, score=4)

#: Before any evidence, a region's mean moves by this share of its labels' standard error.
PRIOR = 0.3
#: The weight of the pooled variance against a region's own, in degrees of freedom.
POOLED_FREEDOM = 15
#: A loss of score of this many scales narrows the limits of curves and importance.
SUSPICIOUS_LOSS = 1.5
#: Segments multiply the number of checks, so their limits are this much wider.
SEGMENT_WIDENING = 1.3
#: A model that fits almost perfectly still retrains as if this share of its variance were noise.
LEAST_SCATTER = 0.15


def lead_over_chance(found: Importance) -> float:
    """The unit of a loss of score. It stays sizeable for a model that barely beats chance."""
    return max(found.score - found.chance, 5 * float(found.score_replicates.std()), 1e-12)


@dataclass(frozen=True, eq=False)
class Noise:
    """Limits, and the scales behind them, in the contrast's unit."""

    contrast: Contrast

    def regions(self) -> Floats:
        pair = self.contrast.regions
        multiples = np.full(len(pair.share), self._multiples.paired_region)
        multiples[pair.single] = self._multiples.region * _among(len(pair.single), 700)
        return np.asarray(multiples * self.region_scales)

    def level(self) -> float:
        """The table, or a segment, is a region like any other."""
        contrast = self.contrast
        share = contrast.old.rows / contrast.baseline.rows
        pooled = self._churn**2 * 1.3 * self._scatter / min(share, 1)
        level = np.linalg.norm(contrast.old.mean - contrast.baseline.overall.mean) / contrast.unit
        variance = max(pooled + (0.01 * level) ** 2, self._variance("level"))
        return self._multiples.region * float(np.sqrt(variance))

    def curve(self, feature: str) -> float:
        return self._multiples.curve * self._feature_factor * self.curve_scale(feature)

    def points(self, feature: str) -> Floats:
        pair, scale = self._curves[feature], self.curve_scale(feature)
        own = np.zeros(len(pair.old)) if pair.variance is None else pair.variance.sum(axis=1)
        return np.asarray(self._multiples.point * np.sqrt(own / self.contrast.unit**2 + scale**2))

    def reliance(self, feature: str) -> float:
        if self.contrast.segment is None and self.contrast.unused(feature):
            # Retraining shifts weight between features, but hardly ever all of a sizeable one.
            return max(1.5 * self._sampling, 2.5 * self._variance("reliance", feature) ** 0.5)
        return self._multiples.reliance * self._feature_factor * self.reliance_scale(feature)

    def score(self) -> float:
        """As a share of the lead over chance."""
        return self._multiples.score * self._score[1]

    @cached_property
    def region_scales(self) -> Floats:
        contrast, pair = self.contrast, self.contrast.regions
        variance = self._churn**2 * self.leverage
        if pair.variance is not None:
            own = contrast.freedom / (contrast.freedom + POOLED_FREEDOM)
            variance = own * pair.variance / contrast.unit**2 + (1 - own) * variance
        # More trees or a weaker penalty stretch all predictions a little around their mean.
        stretch = np.linalg.norm(pair.old - contrast.baseline.overall.mean, axis=1) / contrast.unit
        stretch *= 0.005 if contrast.freedom else 0.01
        return np.asarray(np.hypot(np.sqrt(variance), stretch))

    def curve_scale(self, feature: str) -> float:
        pair = self._curves[feature]
        size = min(pair.size(pair.old), pair.size(pair.new)) / self.contrast.unit
        if pair.variance is None:
            return self._typical_distance + self._sampling + 0.1 * size
        own = self._curve_variances[feature]
        return float(np.sqrt(own + self._typical_variance + (0.02 * size) ** 2))

    def reliance_scale(self, feature: str) -> float:
        size = min(self.contrast.reliance(feature))
        if self.contrast.pair("reliance", feature)[2] is None:
            return self._typical_distance + self._sampling + 0.2 * size
        borrowed = (self._curve_variances.get(feature, 0.0) + self._typical_variance) / 2
        return float(np.sqrt(self._variance("reliance", feature) + borrowed + (0.03 * size) ** 2))

    @cached_property
    def _multiples(self) -> Multiples:
        freedom = self.contrast.freedom
        # Fewer than six versions widen the limits about as Student's t does.
        factor = max(1, (1 + 0.8 / freedom) / 1.16) if freedom else 1
        factor *= SEGMENT_WIDENING if self.contrast.segment else 1
        return Multiples(*(factor * each for each in (CALIBRATED if freedom else DEFAULT)))

    @cached_property
    def _feature_factor(self) -> float:
        """Correlated features trade effects harmlessly, but not at a cost in score."""
        loss, scale = self._score
        suspicious = self.contrast.segment is None and loss > SUSPICIOUS_LOSS * scale
        narrowed = 0.65 if self.contrast.freedom else 0.42
        return _among(len(self.contrast.features), 25) * (narrowed if suspicious else 1)

    @cached_property
    def _score(self) -> tuple[float, float]:
        """The loss of score and its scale, as shares of the lead over chance."""
        before, after = self.contrast.old.importance, self.contrast.new.importance
        if before is None or after is None:
            return 0.0, 0.0
        lead = lead_over_chance(before)
        old, new, variance = self.contrast.pair("score")
        paired = (before.score_replicates - after.score_replicates).var(ddof=1)
        learned = (0.02 * lead) ** 2 if variance is None else variance[0] + (0.005 * lead) ** 2
        return float(old[0] - new[0]) / lead, float(np.sqrt(paired + learned)) / lead

    @cached_property
    def _scatter(self) -> float:
        """The variance of outcomes in a typical region, or that of predictions if unknown."""
        scatter = self.contrast.baseline.regions.variance.sum(axis=1) / self.contrast.unit**2
        return float(np.median(scatter)) + LEAST_SCATTER if scatter.any() else 1.0

    @cached_property
    def leverage(self) -> Floats:
        """Each region's variance under retraining, up to a factor that all regions share."""
        pair = self.contrast.regions
        scatter = (
            pair.scatter / self.contrast.unit**2 + LEAST_SCATTER if pair.scatter.any() else 1.0
        )
        return np.asarray((scatter + 0.3 * self._scatter) / pair.share)

    @cached_property
    def _churn(self) -> float:
        """That factor's root. It grows as retrains share fewer of their training rows."""
        pair, unit = self.contrast.regions, self.contrast.unit
        prior = PRIOR / np.sqrt(self.contrast.baseline.rows)
        if not len(pair.share):
            return float(2 * prior)
        seen = np.median(pair.uneven / unit / np.sqrt(self.leverage))
        if pair.variance is None:
            # A gross fault moves the typical region too, hence the cap.
            return float(min(0.6 * seen + 0.4 * prior, 3 * prior))
        learned = np.mean(pair.variance / unit**2 / self.leverage)
        blended = 0.8 * learned + 0.2 * min((1.5 * seen) ** 2, 4 * learned)
        return float(np.sqrt(max(blended, (prior / 2) ** 2)))

    @cached_property
    def _sampling(self) -> float:
        """The standard error of the mean outcome in these rows."""
        return float(np.sqrt(self._scatter / self.contrast.old.rows))

    @cached_property
    def _curves(self) -> dict[str, CurvePair]:
        return {name: pair for name, pair in self.contrast.curves.items() if pair is not None}

    @cached_property
    def _typical_distance(self) -> float:
        """The lower median, so that a faulty one of two features does not excuse itself."""
        distances = [pair.size(pair.change) for pair in self._curves.values()] or [0.0]
        return float(np.quantile(distances, 0.5, method="lower")) / self.contrast.unit

    @cached_property
    def _curve_variances(self) -> dict[str, float]:
        return {
            name: float(pair.weight @ pair.variance.sum(axis=1)) / self.contrast.unit**2
            for name, pair in self._curves.items()
            if pair.variance is not None
        }

    @cached_property
    def _typical_variance(self) -> float:
        typical = np.median(list(self._curve_variances.values()) or [0.0])
        return float(max(typical, (self._sampling / 4) ** 2))

    def _variance(self, kind: str, feature: str | None = None) -> float:
        variance = self.contrast.pair(kind, feature)[2]
        return 0.0 if variance is None else float(variance.sum()) / self.contrast.unit**2


def _among(count: int, usual: int) -> float:
    """How much further the largest of many noisy values lies than that of the usual number."""
    return float(np.sqrt(np.log(max(count, usual)) / np.log(usual)))
