"""Models that are a sum of simple terms, passed through a link function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np

from ..arrays import Floats

#: Maps sums, with the outputs on the last axis, to what the library predicts by default.
Link: TypeAlias = Callable[[Floats], Floats]


def identity(sums: Floats) -> Floats:
    return sums


def sigmoid(sums: Floats) -> Floats:
    result = np.negative(sums)
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1
    return np.reciprocal(result, out=result)


def softmax(sums: Floats) -> Floats:
    # NumPy reduces slowly along a short last axis, so go class by class.
    result: Floats = np.exp(sums - reduce(np.maximum, np.moveaxis(sums, -1, 0))[..., None])
    result /= reduce(np.add, np.moveaxis(result, -1, 0))[..., None]
    return result


@dataclass(frozen=True, eq=False, kw_only=True)
class Additive:
    """A model whose prediction is ``link(intercept + a sum of terms)``."""

    intercept: Floats
    link: Link = identity


@dataclass(frozen=True, eq=False, kw_only=True)
class Linear(Additive):
    """One term per column: ``coefficients`` has shape (columns, outputs)."""

    coefficients: Floats
