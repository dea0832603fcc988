"""The question that every method asks: what if these rows had other rows' values?

A value is always named by a *donor*: the position of a row that holds it. So a perturbed row keeps
its dtypes, categories and missing values, and a predictor can encode the table once, in its own
way, and never look at a value again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..models import Model
from ..tables import column_names

#: The bytes that one batch of questions and answers may take.
MEMORY_BUDGET = 384 * 2**20
#: The values in one batch of whole rows: enough to hide a call's overhead, yet kind to caches.
BATCH_CELLS = 2**21

Item = TypeVar("Item")


class Change(NamedTuple):
    """Give each row a donor's values of some features. ``donors`` is (questions, rows)."""

    features: tuple[str, ...]
    donors: Ints


class Boxes(NamedTuple):
    """For each of some rows, two donors per feature, and runs that choose between them.

    ``lower``, ``upper`` and ``choice`` are (features, boxes). In run ``r``, feature ``j`` of box
    ``i`` takes its upper donor if ``patterns[choice[j, i], r]``, and else its lower one.
    """

    lower: Ints
    upper: Ints
    choice: Ints
    patterns: Bools


class Predictor(ABC):
    """A model bound to a table. Only ``mix`` is needed; the rest can be answered faster."""

    #: How answers are computed: "black box", "trees" or "linear", perhaps after "pipeline, ".
    path: str
    #: How far, relative to the largest prediction, rounding may put it from the model's own.
    tolerance = 2e-5

    def __init__(self, model: Model, frame: pd.DataFrame) -> None:
        self.model = model
        self.frame = frame
        self.features = column_names(frame)
        self.positions = {name: position for position, name in enumerate(self.features)}

    @abstractmethod
    def mix(self, donors: Ints) -> Floats:
        """Predict new rows, given a donor for each (feature, row). Gives (rows, outputs)."""

    @cached_property
    def predictions(self) -> Floats:
        """The predictions for the table as it is: (rows, outputs)."""
        return self.mix(self.unchanged(np.arange(len(self.frame), dtype=np.int32)))

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.model.output_names(self.predictions.shape[1])

    def column(self, feature: str) -> pd.Series:
        return self._columns[self.positions[feature]]

    @cached_property
    def _columns(self) -> list[pd.Series]:
        return [column for _, column in self.frame.items()]

    def unchanged(self, rows: Ints) -> Ints:
        """The donors, read-only, that leave these rows as they are."""
        return np.broadcast_to(rows, (len(self.features), len(rows)))

    def vary(self, changes: Iterable[Change], rows: Ints | None = None) -> Iterator[Floats]:
        """For each change in turn, the predictions (questions, rows, outputs) under it.

        ``rows`` are the positions that are changed, by default all. Changes are read and
        answered a batch at a time, so pass them lazily and keep only what is needed.
        """
        return self._vary(changes, np.arange(len(self.frame)) if rows is None else rows)

    def _vary(self, changes: Iterable[Change], rows: Ints) -> Iterator[Floats]:
        step = max(1, BATCH_CELLS // len(self.features))
        for change in changes:
            changed = [self.positions[name] for name in change.features]
            own, given = np.tile(rows, len(change.donors)), change.donors.ravel()
            answers = []
            for start in range(0, len(own), step):
                donors = self.unchanged(own[start : start + step]).copy()
                donors[changed] = given[start : start + step]
                answers.append(self.mix(donors))
            yield np.concatenate(answers).reshape(*change.donors.shape, -1)

    def corners(self, boxes: Boxes) -> Floats:
        """The predictions (boxes, runs, outputs) at the corners that each box's runs choose."""
        runs = boxes.patterns.shape[1]
        step = max(1, BATCH_CELLS // (len(self.features) * runs))
        answers = []
        for start in range(0, boxes.lower.shape[1], step):
            lower, upper, choice = (part[:, start : start + step] for part in boxes[:3])
            donors = np.where(boxes.patterns[choice], upper[..., None], lower[..., None])
            answers.append(self.mix(donors.reshape(len(donors), -1)))
        return np.concatenate(answers).reshape(boxes.lower.shape[1], runs, -1)

    def distinct_rows(self, position: int) -> Ints:
        """Rows whose values of one feature this predictor might treat differently."""
        return np.arange(len(self.frame))


def batched(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive items, in lists that end as soon as their sizes reach the limit."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
