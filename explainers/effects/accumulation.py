"""From the rows' local differences to a centred curve with a bootstrap band."""

import numpy as np

from ..arrays import Floats, Ints
from ..parallel import kernel
from ..seeding import integers
from .axes import Axis
from .curves import Curve, curve_on

REPLICATES = 200
#: Rows are dealt into this many groups, which are then resampled, so that a replicate's cost
#: does not grow with the rows. It is prime, to stay out of step with any period in the table.
GROUPS = 251


def bootstrap_weights(rows: int, seed: int) -> Floats:
    """How often each group is drawn: (groups, 1 + replicates). The first draw is the table."""
    groups = min(rows, GROUPS)
    draws = integers(groups, groups * REPLICATES, seed, "bootstrap")
    slots = draws * REPLICATES + np.repeat(np.arange(REPLICATES), groups)
    counts = np.bincount(slots, minlength=groups * REPLICATES).reshape(groups, REPLICATES)
    return np.hstack([np.ones((groups, 1)), counts])


class Steps:
    """Sums of local differences, for each step between neighbouring points of an axis.

    One more step, the last, leads from the observed values to the missing one.
    """

    def __init__(self, axis: Axis, outputs: int) -> None:
        self.axis = axis
        self.missing_step = max(len(axis.values) - 1, 0)
        # The last column counts the rows.
        self.sums = np.zeros((GROUPS, self.missing_step + 1, outputs + 1))

    def add(self, steps: Ints, differences: Floats, first_row: int = 0) -> None:
        """Add each row's differences (rows, outputs) to its step; -1 leaves the row out."""
        _add(self.sums, steps.astype(np.int32), np.ascontiguousarray(differences), first_row)

    def curve(self, weights: Floats) -> Curve:
        """Accumulate and centre the table's curve, and one for each bootstrap replicate."""
        axis = self.axis
        means = _resampled_means(self.sums, weights)
        points = len(axis.values)
        curves = np.zeros((len(means), points + bool(len(axis.missing_rows)), means.shape[2]))
        if points:
            curves[:, 1:points] = means[:, :-1].cumsum(axis=1)
            curves -= _centre(curves[:, :points], axis.mass)
        if len(axis.missing_rows):
            curves[:, -1] = means[:, -1]
            if axis.kind == "categorical":  # Here missing is one level among others.
                curves -= _centre(curves, np.append(axis.mass, len(axis.missing_rows)))
        effect, replicates = curves[0], curves[1:]
        ranked = np.sort(replicates, axis=0)
        tail = REPLICATES // 40
        band = np.array([np.minimum(ranked[tail - 1], effect), np.maximum(ranked[-tail], effect)])
        return curve_on(axis, effect, band, replicates)


def _centre(curves: Floats, mass: Floats) -> Floats:
    return np.asarray(np.einsum("bpo,p->bo", curves, mass / mass.sum())[:, None])


@kernel
def _add(sums: Floats, steps: Ints, differences: Floats, first_row: int) -> None:
    for i, step in enumerate(steps):
        if step >= 0:
            group = (first_row + i) % GROUPS
            for output in range(differences.shape[1]):
                sums[group, step, output] += differences[i, output]
            sums[group, step, -1] += 1


@kernel
def _resampled_means(sums: Floats, weights: Floats) -> Floats:
    """(draws, steps, outputs). A step that a replicate misses keeps the table's own mean."""
    groups, draws = weights.shape
    _, steps, columns = sums.shape
    means = np.zeros((draws, steps, columns - 1))
    for step in range(steps):
        totals = np.zeros((columns, draws))
        for group in range(groups):
            if not sums[group, step, -1]:
                continue
            for column in range(columns):
                value = sums[group, step, column]
                for draw in range(draws):
                    totals[column, draw] += value * weights[group, draw]
        for draw in range(draws):
            used = draw if totals[-1, draw] else 0
            for output in range(columns - 1):
                means[draw, step, output] = totals[output, used] / max(totals[-1, used], 1)
    return means
