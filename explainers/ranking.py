"""Areas under the ROC and precision-recall curves, by sorting each class and merging the two."""

import numpy as np

from .arrays import Floats, Ints
from .errors import InputError
from .labels import Labels
from .parallel import kernel


class RankingScorer:
    """Each class against the rest, averaged over the classes that have rows."""

    def __init__(self, labels: Labels, precision: bool, by_size: bool) -> None:
        self.precision = precision
        self.weights = labels.weights
        self.sides = {
            output: (np.flatnonzero(truth), np.flatnonzero(truth == 0))
            for output, truth in enumerate(labels.truth.T)
            if 0 < truth.sum() < len(truth)
        }
        if not self.sides:
            raise InputError("Every labelled row is of one class. Pass rows of at least two.")
        sizes = np.average(labels.truth, axis=0, weights=labels.weights)[list(self.sides)]
        self.shares = sizes if by_size else None

    def __call__(self, predictions: Floats) -> Floats:
        area = _precision_area if self.precision else _roc_area
        areas = []
        for output, (positives, negatives) in self.sides.items():
            scores = predictions[:, :, output]
            areas.append(area(*self._sorted(scores, positives), *self._sorted(scores, negatives)))
        mean: Floats = np.average(areas, axis=0, weights=self.shares)
        return mean

    def _sorted(self, scores: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """The rows' scores in ascending order, and the weight that lies before each position."""
        scores = scores.take(rows, axis=1)
        if self.weights is None:
            scores.sort(axis=1)
            return scores, np.arange(len(rows) + 1.0)[None]
        order = scores.argsort(axis=1, kind="stable")
        before = np.zeros((len(scores), len(rows) + 1))
        np.cumsum(self.weights[rows][order], axis=1, out=before[:, 1:])
        return np.take_along_axis(scores, order, axis=1), before


@kernel
def _count_below(sought: Floats, among: Floats, below: Ints) -> None:
    """For each of one sorted array, how many of another are smaller. The merge has no branch."""
    i = j = np.uint64(0)
    while i < len(sought) and j < len(among):
        smaller = among[j] < sought[i]
        below[i] = j
        j += np.uint64(smaller)
        i += np.uint64(not smaller)
    below[i:] = len(among)


@kernel
def _roc_area(positive: Floats, positive_sum: Floats, negative: Floats, sums: Floats) -> Floats:
    areas = np.zeros(len(positive))
    below = np.empty(positive.shape[1], np.uint32)
    for k in range(len(positive)):
        hits, misses, others = positive_sum[k % len(sums)], sums[k % len(sums)], negative[k]
        _count_below(positive[k], others, below)
        area, tied = 0.0, 0
        for i, score in enumerate(positive[k]):
            tied = max(tied, below[i])
            while tied < len(others) and others[tied] == score:
                tied += 1
            area += (hits[i + 1] - hits[i]) * (misses[below[i]] + misses[tied])
        areas[k] = area / (2 * hits[-1] * misses[-1])
    return areas


@kernel
def _precision_area(
    positive: Floats, positive_sum: Floats, negative: Floats, sums: Floats
) -> Floats:
    areas = np.zeros(len(positive))
    below = np.empty(positive.shape[1], np.uint32)
    for k in range(len(positive)):
        hits, misses = positive_sum[k % len(sums)], sums[k % len(sums)]
        _count_below(positive[k], negative[k], below)
        area = precision = 0.0
        for i, score in enumerate(positive[k]):
            if i == 0 or score != positive[k, i - 1]:
                found = hits[-1] - hits[i]
                precision = found / (found + misses[-1] - misses[below[i]])
            area += (hits[i + 1] - hits[i]) * precision
        areas[k] = area / hits[-1]
    return areas
