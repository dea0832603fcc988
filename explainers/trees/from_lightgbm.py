"""Read a LightGBM booster. It goes left at or below a threshold, and compares in float64."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Ints
from ..models.additive import Link, identity, sigmoid, softmax
from .form import TreeEnsemble, codes_in_bitsets, column_reader, root_positions

# The bits of a node's decision type.
ON_CATEGORIES, MISSING_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
ZERO = float(np.float32(1e-35))


def read_lightgbm(booster: Any) -> TreeEnsemble | None:
    """The trees up to the best round, as ``predict`` uses. None if leaves hold linear models."""
    text = booster.model_to_string().partition("\nend of trees")[0]
    lines: dict[str, list[str]] = defaultdict(list)
    for line in text.split("\n"):
        key, _, rest = line.partition("=")
        lines[key].append(rest)
    if "1" in lines["is_linear"] or not lines["Tree"]:
        return None

    def numbers(key: str, dtype: Any = np.int32) -> Array:
        return np.fromstring(" ".join(filter(None, lines[key])), dtype, sep=" ")

    # Each tree's splits come first, and then its leaves.
    splits = numbers("num_leaves") - 1
    sizes = 2 * splits + 1
    roots = root_positions(sizes)
    is_split = np.arange(sizes.sum()) < np.repeat(roots + splits, sizes)

    def per_node(at_splits: Array, at_leaves: Any) -> Array:
        values = np.empty(len(is_split), at_splits.dtype)
        values[is_split], values[~is_split] = at_splits, at_leaves
        return values

    def children(key: str) -> Ints:
        child = numbers(key)
        local = np.where(child < 0, np.repeat(splits, splits) + ~child, child)
        return per_node(local + np.repeat(roots, splits), -1)

    column = per_node(numbers("split_feature"), -1)
    threshold = per_node(numbers("threshold", np.float64), 0)
    decision = per_node(numbers("decision_type"), 0)
    on_categories = decision & ON_CATEGORIES > 0
    # Where training saw no missing value, NaN is treated as zero.
    has_rule = decision & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    missing_left = np.where(has_rule, decision & MISSING_LEFT > 0, threshold >= 0) & ~on_categories
    zero_columns = set(column[(decision & ZERO_IS_MISSING > 0) & ~on_categories].tolist())

    # Sets are stored in the order of their nodes, tree after tree.
    set_sizes = np.diff(numbers("cat_boundaries"))
    sets = codes_in_bitsets(numbers("cat_threshold", np.uint32), set_sizes[set_sizes > 0])
    per_round = int(lines["num_tree_per_iteration"][0])
    return TreeEnsemble(
        encoder=lambda data: _encoder(data, booster.pandas_categorical, zero_columns),
        intercept=np.zeros(per_round),
        link=_link(" ".join(lines["objective"])),
        roots=roots,
        outputs=np.arange(len(roots)) % per_round,
        column=column,
        threshold=threshold,
        missing_left=missing_left,
        left=children("left_child"),
        right=children("right_child"),
        value=per_node(np.zeros(splits.sum()), numbers("leaf_value", np.float64))[:, None],
        cover=per_node(numbers("internal_count"), numbers("leaf_count")).astype(np.float64),
        left_codes=dict(zip(np.flatnonzero(on_categories).tolist(), sets, strict=True)),
        divisor=len(roots) // per_round if "average_output" in lines else 1,
    )


def _encoder(data: Any, stored: Any, zero_columns: set[int]) -> Callable[[int], Floats]:
    dtypes = data.dtypes if isinstance(data, pd.DataFrame) else ()
    positions = [at for at, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    read = column_reader(data, dict(zip(positions, stored or (), strict=False)))
    # An array of whole numbers, unlike a frame, is rounded to float32 on its way in.
    rounded = isinstance(data, np.ndarray) and data.dtype != np.float64

    def encode(position: int) -> Floats:
        values = read(position).astype(np.float32 if rounded else np.float64)
        zero = np.nan if position in zero_columns else 0.0
        return np.where(np.abs(values) <= ZERO, zero, values).astype(np.float64)

    return encode


def _link(objective: str) -> Link:
    name = objective.partition(" ")[0]
    if slope := re.search(r"sigmoid:(\S+)", objective):
        steepness = float(slope[1])
        return sigmoid if steepness == 1 else lambda sums: sigmoid(steepness * sums)
    if objective.endswith(" sqrt"):
        return lambda sums: sums * np.abs(sums)
    links: dict[str, Link] = {
        "cross_entropy": sigmoid,
        "cross_entropy_lambda": lambda sums: np.logaddexp(0, sums),
        "gamma": np.exp,
        "multiclass": softmax,
        "poisson": np.exp,
        "tweedie": np.exp,
    }
    return links.get(name, identity)
