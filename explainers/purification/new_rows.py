"""Find the states of rows other than those that a model was purified on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from .reading import read_source
from .source import Source


@dataclass(frozen=True, eq=False)
class Located:
    #: (features, rows): the states of the first table. They mean nothing for a row not ``known``.
    states: Ints
    known: Bools
    source: Source
    offset: int

    def sums(self, rows: Ints) -> Floats:
        """The model's own sums for some of the rows."""
        donors = self.source.predictor.unchanged((rows + self.offset).astype(np.int32))
        return self.source.sums(donors)


def locate(source: Source, X: Any) -> Located:
    """States belong to one table, so read the new rows along with an example of each old state."""
    model, frame = source.predictor.model, source.predictor.frame
    if X is frame:
        return Located(source.states, np.ones(len(frame), bool), source, 0)
    examples = [source.examples(feature) for feature in range(frame.shape[1])]
    shown = np.unique(np.concatenate(examples))
    new = model.prepare(X).set_axis(frame.columns, axis=1)
    both = pd.concat([frame.iloc[shown], new], ignore_index=True)
    categories = {name: "category" for name, kind in frame.dtypes.items() if kind == "category"}
    joint = read_source(model, both.astype(categories))
    states = np.empty((frame.shape[1], len(new)), np.int32)
    for feature, rows in enumerate(examples):
        old = np.full(joint.state_counts[feature], -1, np.int32)
        old[joint.states[feature, np.searchsorted(shown, rows)]] = np.arange(len(rows))
        states[feature] = old[joint.states[feature, len(shown) :]]
    return Located(np.maximum(states, 0), states.min(axis=0) >= 0, joint, len(shown))
