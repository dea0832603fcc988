"""Answers for a model that combines other models, each of which has a fast path."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..models import Model
from ..models.committees import Committee, committee_of
from ..models.model import finite
from .base import MEMORY_BUDGET, Boxes, Change, Predictor, batched
from .summing import SummingPredictor


class CommitteePredictor(Predictor):
    def __init__(
        self, model: Model, frame: pd.DataFrame, committee: Committee, members: list[Predictor]
    ) -> None:
        super().__init__(model, frame)
        self.committee, self.members = committee, members
        self.path = "combined, " + " and ".join(dict.fromkeys(each.path for each in members))

    def mix(self, donors: Ints) -> Floats:
        return self._combined([member.mix(donors) for member in self.members])

    @cached_property
    def predictions(self) -> Floats:
        return self._combined([member.predictions.copy() for member in self.members])

    def corners(self, boxes: Boxes) -> Floats:
        return self._combined([member.corners(boxes) for member in self.members])

    def _vary(self, changes: Iterable[Change], rows: Ints) -> Iterator[Floats]:
        limit = MEMORY_BUDGET // (16 * len(self.members) * len(self.outputs))
        for batch in batched(changes, lambda change: change.donors.size, limit):
            answers = [member.vary(batch, rows) for member in self.members]
            yield from map(self._combined, zip(*answers, strict=True))

    def _combined(self, answers: Sequence[Floats]) -> Floats:
        flat = [answer.reshape(-1, answer.shape[-1]) for answer in answers]
        native = np.asarray(self.committee.combine(flat), np.float64)
        return self.model.select(finite(native.reshape(*answers[0].shape[:-1], -1)))


def committee_predictor(
    model: Model, frame: pd.DataFrame, bind: Callable[[Model, pd.DataFrame], Predictor]
) -> Predictor | None:
    """None unless the model is a committee, and every member has a fast path."""
    committee = None if model.scale == "label" else committee_of(model.adapter)
    if committee is None:
        return None
    members = []
    for member in committee.members:
        members.append(bind(member, frame))
        is_fast = isinstance(members[-1], SummingPredictor)
        if not is_fast or not members[-1].frame.columns.equals(frame.columns):
            return None
    return CommitteePredictor(model, frame, committee, members)
