"""Exact values for models that are sums, of trees or of linear terms, on the scale of the sum."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..models.adapter import Scale
from ..predictors import Predictor
from ..predictors.linear import LinearPredictor
from ..predictors.summing import SummingPredictor
from ..predictors.trees import TreePredictor
from .interventional import interventional_steps, interventional_values
from .pairwise import pairwise_steps, pairwise_values
from .path_dependent import path_dependent_steps, path_dependent_values
from .paths import paths_of

#: In processor cycles: about an hour of one core.
MOST_TREE_STEPS = 1e13


@dataclass(frozen=True, eq=False)
class Shares:
    """Values (rows, features, outputs), and what they are to add up from and to."""

    values: Floats
    base: Floats
    predictions: Floats


def summed_scale(predictor: Predictor) -> Scale | None:
    """The scale on which the model is a sum, or None if it is to be explained on another."""
    if not isinstance(predictor, SummingPredictor):
        return None
    model = predictor.model
    if model.native_scale == "margin" or not predictor.has_link:
        return model.scale if model.scale == model.native_scale else None
    by_default = model.asked_scale is None and isinstance(predictor, TreePredictor)
    return "margin" if by_default or model.asked_scale == "margin" else None


def linear_shares(predictor: LinearPredictor, rows: Ints, background: Ints) -> Shares:
    """Each feature's term, less its mean over the background."""
    values = np.empty((len(predictor.terms), predictor.terms.shape[2], len(rows)))
    for term, value in zip(predictor.terms, values, strict=True):
        value[:] = (term[rows] - term[background].mean(axis=0)).T * predictor.unit
    return _as_outputs(predictor, values, _sums(predictor, background).mean(axis=0), rows)


def tree_shares(predictor: TreePredictor, rows: Ints, background: Ints | None) -> Shares:
    """Interventional values, or path-dependent ones if there is no background."""
    trees, form = predictor.trees, predictor.trees.form
    paths, is_leaf = paths_of(trees), trees.is_leaf
    leaves = np.ascontiguousarray(form.value[trees.source] * is_leaf[:, None], np.float64)
    leaves /= form.divisor
    width = leaves.shape[1]
    if background is None:
        if np.isnan(form.cover[trees.source]).any():
            raise InputError(
                "This model keeps no training counts, which path-dependent values need. "
                "Choose method='tree'."
            )
        _require_finishing(path_dependent_steps(paths, width, len(rows)), len(rows), "")
        values, base = path_dependent_values(trees, paths, leaves, rows)
    else:
        lengths = paths.features[is_leaf & leaves.any(axis=1)]
        steps = interventional_steps(lengths, width, len(rows), len(background))
        by_pairs = (trees, int(paths.features.max()), leaves, rows, background)
        pair_steps = pairwise_steps(*by_pairs)
        remedy = ", pass a smaller background (background=100), or method='path_dependent'"
        _require_finishing(min(steps, pair_steps), len(rows), remedy)
        if pair_steps < steps:
            values = pairwise_values(*by_pairs)
        else:
            values = interventional_values(trees, paths, leaves, rows, background)
        base = _sums(predictor, background).mean(axis=0)
    return _as_outputs(predictor, values, base, rows)


def _require_finishing(steps: float, rows: int, remedy: str) -> None:
    if steps > MOST_TREE_STEPS:
        raise InputError(
            f"TreeSHAP of {rows:,} rows on trees this large would take hours. "
            f"Explain fewer rows (rows=range(1000)){remedy}."
        )


def _sums(predictor: SummingPredictor, rows: Ints) -> Floats:
    """Without the intercept. They come from the predictor, which was checked against the model."""
    if 2 * len(rows) < len(predictor.frame):
        sums = predictor.sums(predictor.unchanged(rows))
    else:
        sums = predictor.own_sums[rows]
    return sums * (predictor.unit / predictor.divisor)


def _as_outputs(predictor: SummingPredictor, values: Floats, base: Floats, rows: Ints) -> Shares:
    """From sums, with values as (features, sums, rows), to the explained outputs."""
    model, intercept = predictor.model, predictor.additive.intercept
    parts = [values.transpose(2, 0, 1), base + intercept, _sums(predictor, rows) + intercept]
    if model.task == "binary":
        whole = float(summed_scale(predictor) == "probability")
        if len(intercept) == 2:
            parts = [part[..., 1:] if whole else np.diff(part) for part in parts]
        if model.positive == 0:
            parts = [0 - parts[0], whole - parts[1], whole - parts[2]]
    return Shares(*parts)
