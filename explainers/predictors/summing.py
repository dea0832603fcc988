"""What the fast paths share: exact sums, and the way from a sum to an output."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..models import Model
from ..models.additive import Additive
from .base import Predictor


def exact_unit(bound: float, bits: int) -> float:
    """The power of two in whose multiples sums up to ``bound`` fit into so many bits.

    Terms rounded to it add up exactly, in any order. So results do not depend on the kernel or
    the threads, and predictions that the model ties stay tied, which ranking metrics notice.
    """
    return float(2.0 ** (np.frexp(bound)[1] - bits))


class SummingPredictor(Predictor):
    """Computes an additive model's sums itself, in multiples of ``unit``."""

    unit: float
    divisor = 1

    def __init__(self, model: Model, frame: pd.DataFrame, additive: Additive) -> None:
        super().__init__(model, frame)
        self.additive = additive

    @abstractmethod
    def sums(self, donors: Ints) -> Floats:
        """The sums (rows, outputs) for new rows, given a donor for each (feature, row)."""

    @cached_property
    def own_sums(self) -> Floats:
        return self.sums(self.unchanged(np.arange(len(self.frame), dtype=np.int32)))

    @cached_property
    def predictions(self) -> Floats:
        return self.respond(self.own_sums.copy())

    @cached_property
    def has_link(self) -> bool:
        """Whether the library's link changes the sums. Libraries bring identities of their own."""
        probe = np.outer([-2.0, 0.25, 3.0], np.ones(len(self.additive.intercept)))
        return not np.array_equal(self.additive.link(probe.copy()), probe)

    @property
    def adds_up(self) -> bool:
        """Whether the outputs are the sums themselves, with no link function between."""
        model = self.model
        unlinked = not self.has_link and model.scale == model.native_scale
        return unlinked or model.native_scale == "margin"

    def mix(self, donors: Ints) -> Floats:
        return self.respond(self.sums(donors))

    def respond(self, sums: Floats) -> Floats:
        """From sums, which are overwritten, to the explained outputs."""
        if self.divisor != 1:
            sums /= self.divisor
        sums *= self.unit
        sums += self.additive.intercept
        linked = sums if self.model.native_scale == "margin" else self.additive.link(sums)
        return self.model.select(linked)
