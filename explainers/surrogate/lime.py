"""LIME for tables: a sparse linear model of which features are like the explained row's.

As in the lime package, a neighbour draws each feature independently from the table, whichever
row is explained; only its likeness to the row, and so its weight, is the row's own. One set of
neighbours is therefore predicted, and serves every row.
"""

from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..models.adapter import Scale
from ..parallel import parallel_map
from ..predictors import Predictor, bind
from ..predictors.base import BATCH_CELLS
from ..seeding import integers
from ..shapley.background import row_positions
from ..shapley.exact import name_order
from ..tables import require_count
from .bins import bins_of
from .fitting import fit_sparse, products, proximity
from .result import WIDTH_FACTORS, Lime

#: The lime package's width is 0.75 sqrt(features), for a kernel that is the square root of ours.
WIDTH_PER_FEATURE = 0.75 * np.sqrt(2)
#: Neighbours are resampled in so many blocks, so many times, to mimic other seeds.
BLOCKS = RESAMPLES = 32
LEAST_SAMPLES, MOST_SAMPLES = 100, 1_000_000
#: The model predicts this many rows in less time than it takes to read and check a fast path.
FEW_SAMPLES = 10_000
#: Below this total weight of the neighbours, the ridge penalty would decide the fit.
LEAST_WEIGHT = 10
#: Limits on features plus outputs, on samples times that, and on the multiplications of a call.
MOST_COLUMNS, MOST_CELLS, MOST_STEPS = 1000, 2**25, 2e13


def lime(
    model: Any,
    X: Any,
    rows: Any,
    *,
    seed: int = 0,
    samples: int = 5000,
    top: int = 10,
    kernel_width: float | None = None,
    scale: Scale | None = None,
    positive: Any = None,
) -> Lime:
    """Explain some rows, each by a sparse linear model fitted around it.

    Parameters
    ----------
    model, X
        A fitted model, and the table from which bins and neighbours come.
    rows
        The positions in ``X`` to explain.
    seed
        A row's result depends on the seed, the table and its position, never on the other rows
        that are explained or on earlier calls.
    samples
        The number of neighbours.
    top
        The most features in one explanation.
    kernel_width
        A neighbour that differs from the row in ``n`` bins weighs ``exp(-n / kernel_width**2)``.
        The default gives the weights of the lime package.
    scale, positive
        See ``as_model``.
    """
    samples = require_count("samples", samples, LEAST_SAMPLES, MOST_SAMPLES)
    top = require_count("top", top, 1, MOST_COLUMNS)
    if kernel_width is not None and not (isinstance(kernel_width, Real) and kernel_width > 0):
        raise InputError(f"kernel_width must be a number above zero, not {kernel_width!r}.")
    fast = isinstance(model, Predictor) or samples > FEW_SAMPLES
    predictor = bind(model, X, scale=scale, positive=positive, fast=fast)
    positions = row_positions(rows, len(predictor.frame))
    order, count = name_order(predictor), len(predictor.frame)
    _require_finishing(len(positions), samples, len(order) + len(predictor.model.outputs))
    width = float(kernel_width or WIDTH_PER_FEATURE * np.sqrt(len(order)))

    bins = [bins_of(predictor.column(name)) for name in predictor.features]
    drawn = [integers(count, samples, seed, "neighbours", name) for name in predictor.features]
    donors = np.hstack([np.array(drawn), predictor.unchanged(positions)])
    step = max(1, BATCH_CELLS // len(order))
    starts = range(0, donors.shape[1], step)
    answers = np.concatenate([predictor.mix(donors[:, at : at + step]) for at in starts])
    codes = np.column_stack([bins[j].codes[donors[j]] for j in order])

    def explain(k: int) -> tuple[Floats, ...]:
        picks = integers(BLOCKS, RESAMPLES * BLOCKS, seed, "resamples", positions[k])
        counts = np.eye(BLOCKS)[picks.reshape(RESAMPLES, BLOCKS)].sum(axis=1)
        unlike, gaps = (
            codes[:samples] != codes[samples + k],
            answers[:samples] - answers[samples + k],
        )
        return _around(unlike, gaps, counts, width, top)

    found = zip(*parallel_map(explain, range(len(positions))), strict=True)
    *by_feature, offsets, r2, effective = map(np.array, found)
    weights, selected, std, chosen, signs, by_width = (
        part[:, np.argsort(order)] for part in by_feature
    )
    own = answers[samples:]
    return Lime(
        rows=positions,
        features=predictor.features,
        outputs=predictor.model.output_names(own.shape[1]),
        conditions=np.array([[each.condition(row) for each in bins] for row in positions], object),
        weights=weights,
        selected=selected,
        intercepts=own + offsets - weights.sum(axis=1),
        predictions=own,
        r2=r2,
        effective_samples=effective,
        std=std,
        selection_rate=chosen,
        sign_stability=signs,
        weights_by_width=by_width,
        scale=predictor.model.scale,
        samples=samples,
        kernel_width=width,
        path=predictor.path,
    )


def _require_finishing(rows: int, samples: int, columns: int) -> None:
    if columns > MOST_COLUMNS or samples * columns > MOST_CELLS:
        raise InputError(
            f"LIME takes up to {MOST_COLUMNS:,} features and outputs, and {MOST_CELLS:,} values "
            f"among its samples; these are {columns:,} and {samples * columns:,}. "
            "Take fewer samples, or use shap_values."
        )
    steps = (3 * samples + RESAMPLES * columns) * columns * (columns + 100)
    if rows * steps > MOST_STEPS:
        raise InputError(
            f"LIME of {rows:,} rows would take hours. Explain up to {int(MOST_STEPS / steps):,} "
            "at a time, or use permutation_importance for the model as a whole."
        )


def _around(
    unlike: Bools, gaps: Floats, counts: Floats, width: float, top: int
) -> tuple[Floats, ...]:
    """Fit one row, given how each neighbour differs from it in bins and in predictions.

    Measuring from the row keeps the sums accurate, and makes the row itself a sample of zeros.
    ``counts`` says how often each resample holds each block of neighbours.
    """
    samples, features = unlike.shape
    design = np.zeros((-(-samples // BLOCKS) * BLOCKS, 1 + features + gaps.shape[1]))
    design[:samples, 0], design[:samples, 1 + features :] = 1, gaps
    design[:samples, 1 : 1 + features] -= unlike
    distances = np.append(unlike.sum(axis=1), np.full(len(design) - samples, np.inf))
    near = proximity(distances, width)
    if near.sum() < LEAST_WEIGHT:
        raise InputError(
            f"With kernel_width={width:g}, the neighbours of a row weigh {near.sum():.2g} in all, "
            "which is too little to fit on. Widen the kernel, or take more samples."
        )
    blocks = products(design.reshape(BLOCKS, -1, design.shape[1]), near.reshape(BLOCKS, -1))
    others = [products(design, proximity(distances, width * factor)) for factor in WIDTH_FACTORS]
    sums = np.concatenate([[blocks.sum(axis=0), *others], np.tensordot(counts, blocks, 1)])
    sums[:, 0, 0] += 1
    fits = fit_sparse(sums, features, top)
    weights, resampled = fits.weights[0], slice(1 + len(others), None)
    return (
        weights,
        fits.selected[0],
        fits.weights[resampled].std(axis=0, ddof=1),
        fits.selected[resampled].mean(axis=0),
        (np.sign(fits.weights[resampled]) == np.sign(weights)).mean(axis=0),
        np.moveaxis(fits.weights[1 : resampled.start], 0, -1),
        fits.intercepts[0],
        fits.r2[0],
        near.sum() ** 2 / (near**2).sum(),
    )
