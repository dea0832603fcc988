"""A weighted sample that stands in for a background too large to mix with every row."""

import numpy as np

from ..arrays import Floats, Ints
from ..effects.axes import numbers_of
from ..predictors import Predictor
from ..seeding import sample_rows

#: With fewer sampled rows than this for each column, matching the columns' means adds noise.
ROWS_PER_MEAN = 4
#: Directions in which the sample varies less than this, relative to the most, are not matched.
LEAST_VARIATION = 0.2


def representatives(
    predictor: Predictor, background: Ints, most: int, seed: int
) -> tuple[Ints, Floats]:
    """The background or about ``most`` of its rows, with weights (rows, outputs).

    A sample's weights are tilted until it has the whole background's column means, and then its
    mean prediction. The rows with the extreme predictions join it, at first with no weight, so
    that the latter is always possible.
    """
    whole = predictor.predictions[background]
    if len(background) <= most:
        return background, np.full(whole.shape, 1 / len(background))
    sample = sample_rows(len(background), most, seed, "kernel background")
    chosen = np.unique(np.concatenate([sample, whole.argmin(axis=0), whole.argmax(axis=0)]))
    weights = np.zeros(len(chosen))
    weights[np.isin(chosen, sample)] = _matching_means(predictor, background, sample)

    gap = whole.mean(axis=0) - weights @ whole[chosen]
    spread = whole[chosen] - whole[chosen].mean(axis=0)
    variation = (spread**2).sum(axis=0)
    # Predictions that differ only by rounding leave nothing to mend.
    mendable = (np.abs(gap) > 1e-12 * np.abs(whole).max(axis=0)) & (variation > 0)
    tilt = np.divide(gap, variation, out=np.zeros_like(gap), where=mendable)
    return background[chosen], weights[:, None] + tilt * spread


def _matching_means(predictor: Predictor, background: Ints, sample: Ints) -> Floats:
    """The weights nearest to equal with which the numeric columns' means are the background's."""
    equal = np.full(len(sample), 1 / len(sample))
    columns = []
    for name in sorted(predictor.features):
        numbers = numbers_of(predictor.column(name).take(background))
        if numbers is None or not (known := np.isfinite(numbers)).any():
            continue
        numbers = numbers / (np.abs(numbers[known]).max() or 1)  # Squares must not overflow.
        if spread := numbers[known].std():
            scaled = (numbers[sample] - numbers[known].mean()) / spread
            columns.append(np.where(known[sample], scaled, 0))
    if not columns or len(sample) < ROWS_PER_MEAN * len(columns):
        return equal
    means = np.mean(columns, axis=1)
    tilt = np.linalg.lstsq(columns - means[:, None], -means, LEAST_VARIATION)[0]
    return np.asarray(equal + tilt - tilt.mean())
