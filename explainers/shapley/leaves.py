"""The interventional Shapley values of reaching one leaf.

Bit j of a row's pattern is set if its value of the leaf's j-th feature fails the splits on the
way there. A mix of an explained row and a background row reaches the leaf if it takes from
neither a feature that fails. Both solvers fill ``shares`` (features, classes) for the first
``asked`` classes, from the background's weight in each class.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..arrays import Array, Floats
from ..parallel import inline, kernel
from .patterns import WORD

MOST_TABLED_FEATURES = 20
ONE = np.uint64(1)


@inline
def prefers_table(features: int, asked: int, count: int) -> bool:
    if features > MOST_TABLED_FEATURES:
        return False
    return (1 << features) * (features + 6) < asked * (60 + count // 4) + 60 * count


@kernel
def solve_by_table(
    patterns: Array, firsts: Array, weights: Floats, count: int, asked: int, features: int,
    orderings: Floats, sizes: Array, room: Floats, shares: Floats,
) -> None:  # fmt: skip
    """Sum over all coalitions at once, in a time that grows as ``2**features``.

    A coalition S is worth the weight of the background that fails only within S, provided that
    the explained row passes all of S. Sums over the subsets of what it passes give its values.
    """
    size = 1 << features
    for coalition in range(max(size, 8)):
        room[0, coalition] = room[1, coalition] = 0
    for c in range(count):
        room[0, patterns[0, firsts[c]]] = weights[c]
    _sum_subsets(room, 0, size)
    for coalition in range(size):
        known = np.int64(sizes[coalition])
        joined = orderings[known, features - known - 1] if known < features else 0.0
        completed = orderings[known - 1, features - known] if known else 0.0
        room[1, coalition] = room[0, coalition] * (joined + completed)
        room[0, coalition] *= joined
    _sum_subsets(room, 0, size)
    _sum_subsets(room, 1, size)
    for c in range(asked):
        passed = np.uint32(patterns[0, firsts[c]] ^ (size - 1))
        whole = room[1, passed] - room[0, passed]
        for j in range(features):
            shares[j, c] = whole - room[1, np.uint32(passed & ~(1 << j))]


@kernel
def _sum_subsets(room: Floats, line: int, size: int) -> None:
    """Replace each entry by the sum over the subsets of its position's bits."""
    sums = room[line]
    for start in range(0, size, 8):  # Steps too short for vectors are spelled out.
        part = sums[start : start + 8]
        a, c, e, g = part[0], part[2], part[4], part[6]
        b, d, f, h = part[1] + a, part[3] + c, part[5] + e, part[7] + g
        c, d, g, h = c + a, d + b, g + e, h + f
        part[1], part[2], part[3] = b, c, d
        part[4], part[5], part[6], part[7] = e + a, f + b, g + c, h + d
    step = 8
    while step < size:
        for start in range(0, size, 2 * step):
            lacking, having = np.uint64(start), np.uint64(start + step)
            for k in range(step):
                sums[having + np.uint64(k)] += sums[lacking + np.uint64(k)]
        step *= 2


@kernel
def solve_by_pairs(
    patterns: Array, firsts: Array, weights: Floats, count: int, asked: int, features: int,
    orderings: Floats, shares: Floats,
) -> None:  # fmt: skip
    """Visit only the pairs of classes that occur and fail no feature in common.

    The features that the background row fails must all come before those that the explained row
    fails. The last of the former gains the leaf, and the first of the latter loses it.
    """
    words = (features + WORD - 1) // WORD
    # The failed features of class c are failed[ends[c] : ends[c + 1]].
    ends, failed = np.zeros(count + 1, np.uint32), np.empty(count * features, np.uint32)
    # For each feature, the background's classes that fail it, as bits.
    blocks = (count + 63) // 64
    failing, background = np.zeros((features + 1, blocks), np.uint64), np.empty(count, np.uint32)
    listed = found = 0
    for c in range(count):
        block, bit = found // 64, np.uint64(weights[c] > 0) << np.uint64(found % 64)
        for word in range(words):
            rest = np.uint64(patterns[word, firsts[c]])
            while rest:
                j = word * WORD + np.int64(trailing_zeros(rest))
                failed[listed] = j
                failing[j, block] |= bit
                listed += 1
                rest &= rest - ONE
        failing[features, block] |= bit
        ends[c + 1], background[found] = listed, c
        found += weights[c] > 0

    blocks = (found + 63) // 64
    partners, gains = np.empty(blocks, np.uint64), np.zeros(features)
    for c in range(asked):
        own = np.int64(ends[c + 1] - ends[c])
        for block in range(blocks):
            partners[block] = failing[features, block]
        for k in range(ends[c], ends[c + 1]):
            lost = failed[k]
            for block in range(blocks):
                partners[block] &= ~failing[lost, block]
        loss = 0.0
        for block in range(blocks):
            rest = partners[block]
            while rest:
                other = background[np.uint64(64 * block) + trailing_zeros(rest)]
                rest &= rest - ONE
                start, stop = ends[other], ends[other + ONE]
                if own:
                    loss += weights[other] * orderings[own - 1, stop - start]
                if stop > start:
                    gain = weights[other] * orderings[own, stop - start - ONE]
                    for k in range(start, stop):
                        gains[failed[k]] += gain
        for k in range(ends[c], ends[c + 1]):
            gains[failed[k]] = -loss
        for feature in range(features):
            shares[feature, c], gains[feature] = gains[feature], 0
