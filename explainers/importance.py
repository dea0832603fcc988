"""Permutation importance (Breiman 2001; Fisher, Rudin and Dominici 2019)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .arrays import Floats
from .errors import InputError
from .labels import Labels, read_labels
from .metrics import default_metric, loss_of, scorer_for
from .models.adapter import Scale
from .parallel import parallel_map
from .predictors import Change, Predictor, bind
from .predictors.base import MEMORY_BUDGET
from .seeding import permutations
from .tables import chosen_features, require_count

MOST_REPEATS = 10_000
CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Importance:
    """How much worse the score gets when a feature is shuffled; larger is more important."""

    features: tuple[str, ...]
    #: One value for each (feature, repeat).
    raw: Floats
    metric: str
    #: The score with nothing shuffled.
    score: float
    form: Literal["difference", "ratio"]
    #: The rows that were scored: those with a label.
    rows: int
    path: str

    @property
    def mean(self) -> Floats:
        return np.asarray(self.raw.mean(axis=1))

    @property
    def std(self) -> Floats:
        """The spread over repeats, as scikit-learn gives it."""
        return np.asarray(self.raw.std(axis=1))

    @property
    def lower(self) -> Floats:
        """The 95% interval of the mean, over shuffles of these rows. One repeat gives none."""
        return self.mean - self._margin

    @property
    def upper(self) -> Floats:
        return self.mean + self._margin

    @property
    def _margin(self) -> Floats:
        freedom = self.raw.shape[1] - 1
        if not freedom:
            return np.full(len(self.features), np.nan)
        return np.asarray(stdtrit(freedom, (1 + CONFIDENCE) / 2) * self.std / np.sqrt(freedom))

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, in the model's order."""
        summaries = {name: getattr(self, name) for name in ("mean", "std", "lower", "upper")}
        return pd.DataFrame({"feature": self.features, **summaries})


class Scoring:
    """A metric on a predictor's labelled rows, before and after changes."""

    def __init__(
        self, predictor: Predictor, y: Any, metric: str | None, sample_weight: Any = None
    ) -> None:
        model = predictor.model
        if model.scale == "margin" and model.adapter.scales[0] != "margin":
            # Metrics are defined on values and probabilities, whatever scale the curves use.
            predictor = bind(replace(model, asked_scale=None), predictor.frame)
        self.predictor = predictor
        self.labels: Labels = read_labels(model, predictor.predictions, y, sample_weight)
        self.metric = metric or default_metric(self.labels)
        self.scorer = scorer_for(self.metric, self.labels, predictor.model.scale)
        self.score = float(self.scorer(predictor.predictions[self.labels.rows][None])[0])

    def scores(self, changes: Iterable[Change]) -> Floats:
        """The score under each question of each change, in order."""
        answers = self.predictor.vary(changes, self.labels.rows)
        return np.concatenate(list(parallel_map(self.scorer, answers)))

    def shuffles(self, features: tuple[str, ...], repeats: int, seed: int) -> Iterable[Change]:
        """Shuffle features together among the labelled rows, a bounded number at a time."""
        rows = self.labels.rows
        step = max(1, MEMORY_BUDGET // (128 * self.labels.truth.size))
        for first in range(0, repeats, step):
            count = min(step, repeats - first)
            orders = permutations(count, len(rows), seed, "shuffle", *sorted(features), first=first)
            yield Change(features, orders if rows[-1] == len(rows) - 1 else rows[orders])

    def worsening(self, scores: Floats, form: str) -> Floats:
        """Scores as a difference from the unchanged score, or as a ratio of losses."""
        if form == "difference":
            return self.score - scores
        loss = loss_of(self.metric, self.score)
        if loss <= 0:
            raise InputError(
                "The model makes no error on these rows, so a ratio of errors is undefined. "
                "Use form='difference'."
            )
        return np.asarray(loss_of(self.metric, scores) / loss)


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    metric: str | None = None,
    repeats: int = 10,
    seed: int = 0,
    form: Literal["difference", "ratio"] = "difference",
    sample_weight: Any = None,
    features: Any = None,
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
        A feature's shuffles depend only on the seed, its name and the number of rows.
    form
        The loss of score as a ``"difference"``, or the ``"ratio"`` of the errors.
    sample_weight
        One weight per row, for the metric.
    features
        The features to shuffle; all by default.
    scale, positive
        See ``as_model``. Scores use probabilities wherever the model has them.
    """
    repeats = require_count("repeats", repeats, 1, MOST_REPEATS)
    if form not in ("difference", "ratio"):
        raise InputError(f"There is no form {form!r}. Choose 'difference' or 'ratio'.")
    scoring = Scoring(bind(model, X, y, scale=scale, positive=positive), y, metric, sample_weight)
    names = chosen_features(features, scoring.predictor.features)
    changes = (change for name in names for change in scoring.shuffles((name,), repeats, seed))
    raw = scoring.worsening(scoring.scores(changes).reshape(len(names), repeats), form)
    rows = len(scoring.labels.rows)
    return Importance(names, raw, scoring.metric, scoring.score, form, rows, scoring.predictor.path)
