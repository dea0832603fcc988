"""Answers for a linear model: each feature's contribution is computed once, and then looked up."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Floats, Ints
from ..models import Model
from ..models.additive import Linear
from ..parallel import parallel_map
from ..trees.form import column_reader
from .base import Change
from .inputs import Inputs
from .summing import SummingPredictor, exact_unit


class LinearPredictor(SummingPredictor):
    def __init__(self, model: Model, frame: pd.DataFrame, inputs: Inputs, linear: Linear) -> None:
        super().__init__(model, frame, linear)
        self.path = inputs.path("linear")
        #: (features, rows, outputs), in multiples of ``unit``.
        self.terms = np.zeros((frame.shape[1], len(frame), len(linear.intercept)))
        data = inputs.data.tocsc() if sparse.issparse(inputs.data) else inputs.data
        read = column_reader(data)
        for position, term in enumerate(self.terms):
            columns = inputs.columns_of(position)
            if sparse.issparse(data):
                term += data[:, columns] @ linear.coefficients[columns]
            else:
                for column in columns:
                    term += read(column)[:, None] * linear.coefficients[column]
        bound = sum(np.abs(term).max() for term in self.terms)
        if not np.isfinite(bound):
            raise ValueError("a linear model cannot take missing or infinite values")
        self.unit = exact_unit(bound, 51)
        self.terms /= self.unit
        np.rint(self.terms, out=self.terms)
        dtypes = data.dtypes if isinstance(data, pd.DataFrame) else [data.dtype]
        self.tolerance = 2e-5 if any(dtype == np.float32 for dtype in dtypes) else 1e-9

    def sums(self, donors: Ints) -> Floats:
        total = np.zeros((donors.shape[1], self.terms.shape[2]))
        for term, given in zip(self.terms, donors, strict=True):
            total += term.take(given, axis=0)
        return total

    def _vary(self, changes: Iterable[Change], rows: Ints) -> Iterator[Floats]:
        own = self.own_sums[rows]

        def answer(change: Change) -> Floats:
            term = self.terms[[self.positions[name] for name in change.features]].sum(axis=0)
            sums = term.take(change.donors, axis=0)
            sums += own - term[rows]
            return self.respond(sums)

        return parallel_map(answer, changes)
