"""Permutation importance (Breiman 2001; Fisher, Rudin and Dominici 2019) and its variants."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..models import as_model
from ..models.adapter import Scale
from ..predictors import Predictor, bind
from ..seeding import sample_rows
from ..tables import chosen_features, column_names, require_count
from .builtin import builtin_shares
from .groups import Units, units_of
from .result import Form, Importance, Method, margin_of
from .scoring import Draw, Scoring, shuffler

MOST_REPEATS = 10_000
#: Early stopping looks after this many repeats, and again each time that they have doubled.
FIRST_LOOK = 4


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    metric: str | None = None,
    repeats: int = 10,
    seed: int = 0,
    form: Form = "difference",
    sample_weight: Any = None,
    features: Any = None,
    groups: Any = None,
    method: Method = "permute",
    max_rows: int | None = None,
    precision: float | None = None,
    probe: str | None = None,
    builtin: bool = False,
    scale: Scale | None = None,
    positive: Any = None,
) -> Importance:
    """Measure how much a model's score relies on each feature.

    Parameters
    ----------
    model, X, y
        A fitted model, and rows that it was not fitted on. Rows without a label are left out.
    metric
        A scikit-learn scorer name. By default RMSE for values, and ROC AUC for classes, or
        PR AUC where the positive class is under a tenth of the rows.
    repeats, seed
        A feature's shuffles depend on the seed, its name and the table, never on the model.
    form
        The loss of score as a ``"difference"``, or the ``"ratio"`` of the errors.
    sample_weight
        One weight per row, for the metric.
    features
        The features to shuffle; all by default.
    groups
        Features to shuffle together: lists of names, a mapping from a group's name to such a
        list, or ``"auto"`` for those of ``feature_groups``. The others are shuffled singly.
    method
        ``"conditional"`` shuffles only among rows that are alike in the other features, and
        ``"knockoff"`` substitutes a model-X knockoff. Both measure what a feature adds to the rest.
    max_rows
        Score a seeded sample of this many rows.
    precision
        Stop repeating a feature once its interval's half-width is under this share of the largest
        importance. ``repeats`` is then the most that are made.
    probe
        A pure-noise feature that the model was fitted with. See also ``noise_probe``.
    builtin
        Put the importance that the model itself reports beside the measured one.
    scale, positive
        See ``as_model``. Scores use probabilities wherever the model has them.
    """
    repeats = require_count("repeats", repeats, 1, MOST_REPEATS)
    if form not in ("difference", "ratio"):
        raise InputError(f"There is no form {form!r}. Choose 'difference' or 'ratio'.")
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"precision must be a share between 0 and 1, not {precision!r}.")
    if max_rows is not None:
        X, y, sample_weight = _sampled(model, X, y, sample_weight, max_rows, seed)
    scoring = Scoring(bind(model, X, y, scale=scale, positive=positive), y, metric, sample_weight)
    predictor = scoring.predictor
    units = units_of(predictor.frame, chosen_features(features, predictor.features), groups)
    if probe is not None:
        (probe,) = chosen_features([probe], predictor.features)
        units.setdefault(probe, (probe,))
    shares = builtin_shares(predictor, units) if builtin else None
    scores = _repeat(scoring, units, _draws(scoring, units, method, seed), repeats, precision)
    return Importance(
        features=tuple(units),
        raw=scoring.worsening(scores, form),
        metric=scoring.metric,
        score=scoring.score,
        form=form,
        rows=len(scoring.labels.rows),
        path=predictor.path,
        method=method,
        groups={name: members for name, members in units.items() if members != (name,)},
        probe=probe,
        builtin=shares,
    )


def _sampled(model: Any, X: Any, y: Any, weights: Any, most: int, seed: int) -> tuple[Any, ...]:
    frame = (model.model if isinstance(model, Predictor) else as_model(model)).prepare(X)
    rows = sample_rows(len(frame), require_count("max_rows", most, 2, 2**31 - 1), seed)
    if y is None or len(y) != len(frame) or (weights is not None and len(weights) != len(frame)):
        raise InputError(f"Pass a label, and any weight, for each of the {len(frame):,} rows of X.")
    labels = pd.DataFrame(y).iloc[rows].squeeze(axis=1)
    return frame.iloc[rows], labels, None if weights is None else np.asarray(weights)[rows]


def _draws(scoring: Scoring, units: Units, method: Method, seed: int) -> dict[str, Draw]:
    rows = scoring.labels.rows
    if method == "permute":
        return {name: shuffler(len(rows), members, seed) for name, members in units.items()}
    from .conditional import conditional_draws
    from .knockoffs import knockoff_draws

    if method not in ("conditional", "knockoff"):
        raise InputError(
            f"There is no method {method!r}. Choose 'permute', 'conditional' or 'knockoff'."
        )
    frame = scoring.predictor.frame.iloc[rows]
    frame = frame.set_axis(column_names(frame), axis=1)
    return (conditional_draws if method == "conditional" else knockoff_draws)(frame, units, seed)


def _repeat(
    scoring: Scoring, units: Units, draws: Mapping[str, Draw], most: int, precision: float | None
) -> Floats:
    """The scores (units, repeats), with NaN where a unit was precise enough already."""
    names = list(units)
    scores = np.full((len(names), most), np.nan)
    active, repeats = np.arange(len(names)), range(min(most, FIRST_LOOK if precision else most))
    while len(active) and repeats:
        changes = (
            scoring.change(units[names[k]], draws[names[k]](batch))
            for k in active
            for batch in scoring.batches(repeats)
        )
        scores[active, repeats.start : repeats.stop] = scoring.scores(changes).reshape(
            len(active), -1
        )
        largest = np.abs(scoring.score - np.nanmean(scores, axis=1)).max()
        active = active[margin_of(scores[active]) > (precision or 0) * largest]
        repeats = range(repeats.stop, min(most, 2 * repeats.stop))
    return scores
