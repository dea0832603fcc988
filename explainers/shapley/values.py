"""Choose a method, refuse what cannot finish, and check that the values add up."""

from typing import Any, Literal, get_args

import numpy as np

from ..arrays import Ints
from ..errors import InputError, ModelError
from ..models import as_model
from ..models.adapter import Scale
from ..predictors import Predictor, bind
from ..predictors.linear import LinearPredictor
from ..predictors.trees import TreePredictor
from ..seeding import sample_rows
from ..tables import listing, require_count
from .additive import Shares, linear_shares, summed_scale, tree_shares
from .background import row_positions, with_background
from .budget import (
    MOST_SAMPLES,
    exact_is_cheap,
    kernel_samples,
    require_exact_finishes,
    require_room,
)
from .exact import exact_values
from .regression import kernel_values
from .result import Method, ShapValues


def shap_values(
    model: Any,
    X: Any,
    background: Any = None,
    *,
    seed: int = 0,
    rows: Any = None,
    method: Method | Literal["auto"] = "auto",
    samples: int | None = None,
    scale: Scale | None = None,
    positive: Any = None,
) -> ShapValues:
    """Share out each row's prediction among its features.

    Parameters
    ----------
    model, X
        A fitted model and a table. A Pipeline is explained in terms of the table's own columns.
    background
        The rows that stand in for unknown features: a table, or a number of rows to draw from
        ``X``. By default all of ``X``.
    seed
        Decides KernelSHAP's coalitions, and any rows that are drawn.
    rows
        The positions in ``X`` to explain; by default all.
    method
        ``"auto"`` takes the first that applies of ``"tree"`` (interventional TreeSHAP),
        ``"linear"``, ``"exact"`` (if trying every coalition is cheap) and ``"kernel"``. Only the
        last is an estimate. ``"path_dependent"`` is TreeSHAP with the trees' own training
        counts in place of a background.
    samples
        The predictions that KernelSHAP may spend on each explained row. By default they depend
        on the numbers of features and rows.
    scale, positive
        See ``as_model``. Tree ensembles are explained by default on the scale on which their
        leaves add up: ``"margin"`` for boosted classifiers and for log links.
    """
    if method not in (choices := ("auto", *get_args(Method))):
        raise InputError(f"There is no method {method!r}. Choose among {listing(choices)}.")
    if method == "path_dependent" and background is not None:
        raise InputError(
            "Path-dependent values use the trees' training counts, not a background. "
            "Leave the background out, or choose method='tree'."
        )
    if samples is not None:
        samples = require_count("samples", samples, 1, MOST_SAMPLES)
    predictor, explained, reference = _bound(model, X, background, rows, seed, scale, positive)
    require_room(predictor, len(explained))
    if method == "auto":
        method = _best_method(predictor, len(explained), len(reference), samples)

    used, summed = len(reference), summed_scale(predictor)
    if method in ("exact", "kernel"):
        summed = None
        if method == "exact":
            require_exact_finishes(predictor, len(explained), len(reference))
            values = exact_values(predictor, explained, reference)
        else:
            samples = kernel_samples(predictor, len(explained), len(reference), samples)
            values, used = kernel_values(predictor, explained, reference, samples, seed)
        own = predictor.predictions
        shares = Shares(values, own[reference].mean(axis=0), own[explained])
    elif method == "linear" and summed and isinstance(predictor, LinearPredictor):
        shares = linear_shares(predictor, explained, reference)
    elif method != "linear" and summed and isinstance(predictor, TreePredictor):
        shares = tree_shares(predictor, explained, reference if method == "tree" else None)
    else:
        raise InputError(
            f"method={method!r} needs {'a linear model' if method == 'linear' else 'trees'}, on "
            f"the scale on which the terms add up. This model is read as {predictor.path!r}, on "
            f"the scale {predictor.model.scale!r}. Choose method='auto', or another scale."
        )
    has_background = method != "path_dependent"
    return ShapValues(
        values=shares.values,
        base_values=shares.base,
        predictions=shares.predictions,
        features=predictor.features,
        outputs=predictor.model.output_names(len(shares.base)),
        rows=explained,
        data=predictor.frame.take(explained),
        scale=summed or predictor.model.scale,
        method=method,
        background_rows=len(reference) * has_background,
        background_used=used * has_background,
        samples=samples if method == "kernel" else None,
        additivity_error=_checked_gap(shares, predictor.tolerance),
        path=predictor.path,
    )


def _bound(
    model: Any, X: Any, background: Any, rows: Any, seed: int, scale: Scale | None, positive: Any
) -> tuple[Predictor, Ints, Ints]:
    """A predictor, and the positions in its table of the explained rows and the background."""
    if background is None or np.isscalar(background):
        if background is not None:
            background = require_count("background, if not a table,", background, 1, 2**31 - 1)
        predictor = bind(model, X, scale=scale, positive=positive)
        count = len(predictor.frame)
        reference = sample_rows(count, background, seed, "background")
    else:
        model = as_model(model.model if isinstance(model, Predictor) else model, scale, positive)
        frame = model.prepare(X)
        count = len(frame)
        if background is not X:
            by_name = model.features is not None or hasattr(X, "columns")
            frame = with_background(model, frame, background, by_name)
        predictor = bind(model, frame)
        reference = np.arange(0 if background is X else count, len(frame))
    return predictor, row_positions(rows, count), reference.astype(np.int32)


def _best_method(predictor: Predictor, rows: int, background: int, samples: int | None) -> Method:
    if summed_scale(predictor):
        return "tree" if isinstance(predictor, TreePredictor) else "linear"
    return "exact" if exact_is_cheap(predictor, rows, background, samples) else "kernel"


def _checked_gap(shares: Shares, tolerance: float) -> float:
    gap = float(np.abs(shares.values.sum(axis=1) + shares.base - shares.predictions).max())
    size = max(np.abs(shares.predictions).max(), np.abs(shares.base).max(), shares.values.max())
    if not gap <= tolerance * size:
        raise ModelError(
            f"The Shapley values miss the predictions by up to {gap:.3g}, so they are withheld. "
            "Check that the model gives a row the same prediction every time, whatever other "
            "rows come with it."
        )
    return gap
