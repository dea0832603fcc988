"""A model as an intercept and pure terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..models.adapter import Scale
from .cascade import Weights
from .new_rows import locate
from .source import Source
from .terms import Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REMAINDER = "(remainder)"
#: A flip counts if raw and pure effect correlate below minus this, and neither is negligible.
FLIP_CORRELATION = 0.2
NEGLIGIBLE_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class Remainder:
    """All that the listed terms leave of the model."""

    #: One more than the highest order that is listed.
    order: int
    variance: Floats
    #: What it holds, in plain words.
    holds: str
    #: (rows, outputs), for the table's rows.
    values: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Purification:
    """The intercept, the terms and any remainder add up to the model, on ``scale``."""

    #: One for each output.
    intercept: Floats
    main_effects: Mapping[str, Term]
    #: Of every order, the largest variance first.
    interactions: Mapping[tuple[str, ...], Term]
    remainder: Remainder | None
    #: The variance of the model's sums over the table's rows, for each output.
    variance: Floats
    weights: Weights
    outputs: tuple[str, ...]
    scale: Scale
    source: Source = field(repr=False)

    @property
    def terms(self) -> list[Term]:
        return [*self.main_effects.values(), *self.interactions.values()]

    @cached_property
    def sign_flips(self) -> tuple[str, ...]:
        """The features whose pure main effect runs against the one that the model stores."""
        return tuple(name for name, term in self.main_effects.items() if self.flips(term).any())

    def flips(self, term: Term) -> Any:
        """For each output, whether a main effect runs against its raw form, over the rows."""
        if term.stored is None or len(term.features) > 1:
            return np.zeros(len(self.outputs), bool)
        raw, pure = term.stored.at(self.source.states), term.on_rows()
        covariance = ((raw - raw.mean(axis=0)) * pure).mean(axis=0)
        variances = np.array([raw.var(axis=0), term.variance])
        matters = (variances > NEGLIGIBLE_SHARE * self.variance).all(axis=0)
        return matters & (covariance < -FLIP_CORRELATION * np.sqrt(variances.prod(axis=0)))

    def predict(self, X: Any) -> Floats:
        """The sum (rows, outputs) of the intercept, the terms and the remainder.

        A row with a value that the model tells apart from all those it was purified on has no
        cell in the tables. Such a row is the model's own prediction.
        """
        rows = locate(self.source, X)
        if self.remainder:  # It is defined as the model less the terms.
            return rows.sums(np.arange(len(rows.known)))
        total = np.tile(self.intercept, (len(rows.known), 1))
        for term in self.terms:
            total += term.table.at(rows.states)
        if not rows.known.all():
            total[~rows.known] = rows.sums(np.flatnonzero(~rows.known))
        return total

    def to_frame(self) -> pd.DataFrame:
        """One row per term and output, the largest first, and the remainder last.

        ``share`` is of the model's variance. With correlated features, shares need not sum to 1.
        """
        terms = sorted(self.terms, key=lambda term: -term.variance.sum())
        lines = [(t.name, len(t.features), t.variance, self.flips(t)) for t in terms]
        if rest := self.remainder:
            lines.append((REMAINDER, rest.order, rest.variance, np.zeros(len(self.outputs), bool)))
        names, orders, variances, flips = zip(*lines, strict=True)
        return pd.DataFrame(
            {
                "term": np.repeat(names, len(self.outputs)),
                "order": np.repeat(orders, len(self.outputs)),
                "output": np.tile(self.outputs, len(lines)),
                "variance": np.ravel(variances),
                "share": np.ravel(variances / np.where(self.variance > 0, self.variance, np.inf)),
                "sign_flip": np.ravel(flips),
            }
        )

    def plot(self, *, output: str | None = None, features: int = 9, pairs: int = 3) -> "Figure":
        """The terms' variances, then raw beside pure for the largest main effects and pairs."""
        from ..plots.purification import purification_figure

        return purification_figure(self, output, features, pairs)
