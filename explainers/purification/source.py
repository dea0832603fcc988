"""What purification needs of a model that is a sum of tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..models import Model
from ..predictors import Predictor
from .grids import Grid, Key, Table, distinct_rows


class Source(ABC):
    """A model bound to a table. Values that the model never tells apart share a state."""

    #: (features, rows), and the number of states of each feature.
    states: Ints
    state_counts: Ints
    intercept: Floats

    def __init__(self, predictor: Predictor, adds_to_margin: bool, width: int) -> None:
        self.predictor = predictor
        model = predictor.model
        margin = adds_to_margin and model.task != "regression"
        chosen = Model(model.adapter, "margin" if margin else None, model.asked_positive)
        self.scale = "margin" if adds_to_margin else chosen.scale
        # Choosing the explained outputs from the library's sums is a linear map and a shift.
        self.shift = chosen.select(np.zeros((1, width)))[0]
        self.selection = chosen.select(np.eye(width)) - self.shift

    @abstractmethod
    def stored_grids(self, most_terms: float) -> Mapping[Key, Grid] | None:
        """The grid of each term as the model stores it, or None if there are too many."""

    @abstractmethod
    def stored_tables(self, grids: Mapping[Key, Grid]) -> Iterator[Table]:
        """Tables on those grids that, with the intercept, add up to the model."""

    @abstractmethod
    def sums(self, donors: Ints) -> Floats:
        """The model's sums (rows, outputs), given a donor for each (feature, row)."""

    def cut_gains(self) -> list[Floats]:
        """For each feature and state, how much depends on a cut just below that state."""
        return [np.zeros(count) for count in self.state_counts]

    def linked_features(self) -> Floats:
        """(features, features): positive where the two may interact, or for one that is used."""
        used = self.state_counts > 1
        return np.outer(used, used).astype(np.float64)

    @cached_property
    def distinct_count(self) -> int:
        """The rows that differ to the model. A repeated row lends a fine grid no support."""
        return len(distinct_rows(self.states)[0])

    def examples(self, feature: int) -> Ints:
        """A row in each of a feature's states."""
        rows = np.empty(self.state_counts[feature], np.int32)
        rows[self.states[feature]] = np.arange(self.states.shape[1])
        return rows
