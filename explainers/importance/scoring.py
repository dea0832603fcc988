"""Score a model on its labelled rows while features are shuffled."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..labels import Labels, read_labels
from ..metrics import default_metric, loss_of, scorer_for
from ..parallel import parallel_map
from ..predictors import Change, Predictor, bind
from ..predictors.base import MEMORY_BUDGET
from ..seeding import permutations

#: For some repeats, each row's donor: (repeats, rows). Batching doesn't change a repeat.
Draw: TypeAlias = Callable[[range], Ints]


def shuffler(rows: int, features: tuple[str, ...], seed: int) -> Draw:
    names = ("shuffle", *sorted(features))
    return lambda repeats: permutations(len(repeats), rows, seed, *names, first=repeats.start)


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

    def batches(self, repeats: range) -> Iterator[range]:
        """The repeats, as many at a time as memory allows."""
        step = max(1, MEMORY_BUDGET // (128 * self.labels.truth.size))
        return (repeats[start : start + step] for start in range(0, len(repeats), step))

    def change(self, features: tuple[str, ...], orders: Ints) -> Change:
        """Donors that are given as positions among the labelled rows."""
        rows = self.labels.rows
        return Change(features, orders if rows[-1] == len(rows) - 1 else rows[orders])

    def shuffles(self, features: tuple[str, ...], repeats: int, seed: int) -> Iterator[Change]:
        """Shuffle features together among the labelled rows."""
        draw = shuffler(len(self.labels.rows), features, seed)
        return (self.change(features, draw(batch)) for batch in self.batches(range(repeats)))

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
