"""Answers from the model's own predict method: large batches, and nothing asked twice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..models import Model
from ..parallel import kernel
from .base import BATCH_CELLS, Change, Predictor, batched
from .inputs import Inputs

MOST_BATCH_ROWS = 2**15


@dataclass(frozen=True, eq=False)
class _Needed:
    """The new rows that a change calls for, and where each question's answer will be."""

    positions: list[int]
    rows: Ints
    donors: Ints
    slots: Ints


class BlackBox(Predictor):
    def __init__(self, model: Model, frame: pd.DataFrame, inputs: Inputs) -> None:
        super().__init__(model, frame)
        self.inputs = inputs
        self.path = inputs.path("black box")
        self.batch_rows = min(MOST_BATCH_ROWS, max(64, BATCH_CELLS // len(inputs.owners)))

    def mix(self, donors: Ints) -> Floats:
        return self._predict(donors[0], dict(enumerate(donors)))

    @cached_property
    def predictions(self) -> Floats:
        return self._predict(np.arange(len(self.frame)), {})

    def _vary(self, changes: Iterable[Change], rows: Ints) -> Iterator[Floats]:
        needs = (self._needed(change, rows) for change in changes)
        own = self.predictions[rows]
        # Small changes share a call. Their slots count too, so that a batch's memory is bounded.
        for batch in batched(needs, lambda need: need.slots.size, self.batch_rows):
            base = np.concatenate([need.rows for need in batch])
            ends = np.cumsum([len(need.rows) for need in batch])
            swaps: dict[int, Ints] = {}
            for need, end in zip(batch, ends, strict=True):
                for position in need.positions:
                    donors = swaps.setdefault(position, base.copy())
                    donors[end - len(need.rows) : end] = need.donors
            answers = self._predict(base, swaps) if len(base) else own[:0]
            for need, new in zip(batch, np.split(answers, ends[:-1]), strict=True):
                yield np.concatenate([own, new]).take(need.slots, axis=0)

    def _needed(self, change: Change, rows: Ints) -> _Needed:
        positions = [self.positions[name] for name in change.features]
        codes: Ints = np.zeros(len(self.frame), np.int64)
        for position in positions:
            more = distinct_codes(self.frame.iloc[:, position])
            codes = pd.factorize(codes * len(more) + more)[0] if len(positions) > 1 else more
        donors = np.ascontiguousarray(change.donors, np.int32)
        return _Needed(positions, *_without_repeats(codes, rows.astype(np.int32), donors))

    def _predict(self, rows: Ints, swaps: dict[int, Ints]) -> Floats:
        answers = []
        for start in range(0, len(rows), self.batch_rows):
            part = slice(start, start + self.batch_rows)
            data = self.inputs.assemble(rows[part], {j: d[part] for j, d in swaps.items()})
            answers.append(self.model.predict_with(self.inputs.adapter, data))
        return np.concatenate(answers)


def distinct_codes(column: pd.Series) -> Ints:
    """Whole numbers from zero, equal only where the values are. Lists all count as different."""
    try:
        return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])
    except (TypeError, NotImplementedError):
        return np.arange(len(column))


@kernel
def _without_repeats(codes: Ints, rows: Ints, donors: Ints) -> tuple[Ints, Ints, Ints]:
    """Keep each (row, value) once. Slots below ``len(rows)`` are the unchanged rows."""
    slots = np.empty(donors.shape, np.int32)
    new_rows, new_donors = np.empty(donors.size, np.int32), np.empty(donors.size, np.int32)
    last_row, last_slot = np.full(len(codes), -1, np.int32), np.empty(len(codes), np.int32)
    count = 0
    for i, row in enumerate(rows):
        last_row[codes[row]], last_slot[codes[row]] = i, i
        for question in range(len(donors)):
            donor = donors[question, i]
            code = codes[donor]
            if last_row[code] != i:
                last_row[code], last_slot[code] = i, len(rows) + count
                new_rows[count], new_donors[count] = row, donor
                count += 1
            slots[question, i] = last_slot[code]
    return new_rows[:count], new_donors[:count], slots
