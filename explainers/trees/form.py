"""One form for every library's tree ensembles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Array, Bools, Floats, Ints
from ..models.additive import Additive
from ..tables import column_arrays

#: Given the model's input, gives each column as the numbers that the splits compare.
Encoder: TypeAlias = Callable[[Any], Callable[[int], Floats]]


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeEnsemble(Additive):
    """``link(intercept + sum of leaves / divisor)``, with all trees' nodes in flat arrays.

    A row goes left if its encoded value is at most the threshold or, at a category split, if its
    code is in the node's set. A missing value goes where ``missing_left`` says. Each library's
    rules for ties and precision are settled by its reader, in the thresholds and the encoder.
    """

    encoder: Encoder
    #: Each tree's root, and the first output that its leaves add to.
    roots: Ints
    outputs: Ints
    #: The column that a node splits on, or -1 at a leaf.
    column: Ints
    threshold: Floats
    missing_left: Bools
    left: Ints
    right: Ints
    #: (nodes, width). A leaf adds to ``width`` outputs in a row.
    value: Floats
    #: The weight of the training rows that reached each node; NaN if the library kept none.
    cover: Floats
    #: The codes that go left, for each node that splits on categories.
    left_codes: Mapping[int, Ints] = field(default_factory=dict)
    divisor: int = 1
    #: Whether the library itself adds in float32.
    single_precision: bool = False


def root_positions(sizes: Any) -> Ints:
    """Where each tree starts, when trees of these sizes are laid end to end."""
    return np.asarray(np.cumsum(sizes) - sizes, np.int32)


def cut_apart(values: Array, sizes: Any) -> list[Array]:
    """Consecutive parts of these sizes; many times faster than ``np.split``."""
    return [values[start:end] for start, end in pairwise([0, *np.cumsum(sizes).tolist()])]


def codes_in_bitsets(words: Array, sizes: Any) -> list[Ints]:
    """The positions of the set bits in each bitset, given so many 32-bit words of each."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    codes, starts = np.flatnonzero(bits.view(bool)), 32 * root_positions(sizes).astype(np.intp)
    counts = np.diff(np.searchsorted(codes, starts), append=len(codes))
    return cut_apart(codes - np.repeat(starts, counts), counts)


def column_reader(
    data: Any, categories: Mapping[int, Any] | None = None, absent: float = 0.0
) -> Callable[[int], Array]:
    """Read columns of a frame, an array or a sparse matrix as numbers, without rounding them.

    A column of categories becomes positions in ``categories``, or else its own codes.
    """
    if sparse.issparse(data):
        data = data.tocsc()
    columns = column_arrays(data) if isinstance(data, pd.DataFrame) else None

    def read(position: int) -> Array:
        if columns is None and sparse.issparse(data):
            stored = slice(*data.indptr[position : position + 2])
            values = np.full(data.shape[0], absent)
            values[data.indices[stored]] = data.data[stored]
            return values
        column = data[:, position] if columns is None else columns[position]
        if isinstance(column, pd.Categorical) and categories is not None:
            return level_codes(column, categories.get(position))
        if isinstance(column, np.ndarray):
            return np.asarray(column, np.float64)
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))

    return read


def single_precision_reader(data: Any) -> Callable[[int], Floats]:
    """The encoder of a library that rounds its input to float32."""
    read = column_reader(data)
    return lambda position: read(position).astype(np.float32).astype(np.float64)


def level_codes(column: pd.Categorical, known: Any) -> Floats:
    """Each value's position among the known levels, or its own code if None; NaN for others."""
    levels = column.categories.tolist()
    places = {level: place for place, level in enumerate(levels if known is None else known)}
    codes: Floats = np.array([*(places.get(level, np.nan) for level in levels), np.nan])
    return np.asarray(codes.take(column.codes))
