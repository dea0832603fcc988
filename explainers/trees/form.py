"""One form for every library's tree ensembles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Array, Bools, Floats, Ints
from ..models.additive import Additive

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
    #: The weight of the training rows that reached each node.
    cover: Floats
    #: The codes that go left, for each node that splits on categories.
    left_codes: Mapping[int, Ints] = field(default_factory=dict)
    divisor: int = 1
    #: Whether the library itself adds in float32.
    single_precision: bool = False


def root_positions(sizes: Any) -> Ints:
    """Where each tree starts, when trees of these sizes are laid end to end."""
    return np.asarray(np.cumsum(sizes) - sizes, np.int32)


def codes_in_bitset(words: Array) -> Ints:
    """The positions of the set bits of some 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def column_reader(
    data: Any, categories: Mapping[int, Any] | None = None, absent: float = 0.0
) -> Callable[[int], Array]:
    """Read columns of a frame, an array or a sparse matrix as numbers, without rounding them.

    A column of categories becomes positions in ``categories``, or else its own codes.
    """
    if sparse.issparse(data):
        data = data.tocsc()

    def read(position: int) -> Array:
        if sparse.issparse(data):
            stored = slice(*data.indptr[position : position + 2])
            values = np.full(data.shape[0], absent)
            values[data.indices[stored]] = data.data[stored]
            return values
        if not isinstance(data, pd.DataFrame):
            return np.asarray(data[:, position], np.float64)
        column = data.iloc[:, position]
        if isinstance(column.dtype, pd.CategoricalDtype) and categories is not None:
            levels = column.cat.categories
            known = pd.Index(categories.get(position, levels)).get_indexer(levels)
            codes = np.append(known, -1)[column.cat.codes]
            return np.where(codes < 0, np.nan, codes)
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))

    return read
