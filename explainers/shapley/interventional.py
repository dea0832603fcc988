"""Interventional TreeSHAP, at a cost that grows with rows plus background, not their product.

A leaf tells rows apart only by which of its path's features they fail, so it is solved once for
each such pattern, as in woodelf. Trees are cut into *twigs*: subtrees with so few
splits that many rows agree on them all. All rows are classed once for a twig, and its leaves then
see one row of each class.
"""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import borrowing, kernel, parallel_map
from ..predictors.base import MEMORY_BUDGET
from ..trees.states import CHILD, FEATURE, StateTrees
from .games import ordering_table
from .leaves import MOST_TABLED_FEATURES, prefers_table, solve_by_pairs, solve_by_table
from .paths import Paths
from .patterns import WORD, classify, mark_failures

#: Trees are summed in so many lots, whatever the threads, so that rounding never differs.
LOTS = 16
#: The processor cycles that a leaf takes however few the rows.
LEAF_STEPS = 4000


def interventional_values(
    trees: StateTrees, paths: Paths, leaves: Floats, rows: Ints, background: Ints
) -> Floats:
    """The values (features, outputs, rows) of some rows, against a background of rows."""
    used = np.concatenate([rows, np.setdiff1d(background, rows)])
    weights = np.zeros(len(used))
    # A row that is explained twice still counts only once in the background.
    distinct, first = np.unique(used, return_index=True)
    weights[first] = np.bincount(background, minlength=used.max() + 1)[distinct] / len(background)
    states = trees.states.take(used, axis=1)
    longest, width = int(paths.features.max()), leaves.shape[1]
    orderings = ordering_table(longest)
    # No table is of use that is much larger than the pairs of rows.
    tabled = min(longest, MOST_TABLED_FEATURES, 2 * len(used).bit_length() + 3)
    sizes = np.bitwise_count(np.arange(max(8, 1 << tabled), dtype=np.uint32))
    twig_bits, levels = max(4, len(used).bit_length()), int(paths.depth.max())

    def add(lot: Ints, values: Floats, output: int) -> Floats:
        _add_values(
            trees.starts[lot], trees.splits, trees.members, leaves, paths.parent, paths.features,
            paths.slot, paths.splits_below, levels, twig_bits, orderings, sizes, states, weights,
            values, output,
        )  # fmt: skip
        return values

    def apart(lot: Ints) -> Floats:
        return add(lot, np.zeros((len(states), width, len(rows))), 0)

    outputs = trees.form.outputs
    values = np.zeros((len(states), len(trees.form.intercept), len(rows)))
    lots = [
        lot
        for output in np.unique(outputs)
        for lot in np.array_split(np.flatnonzero(outputs == output), LOTS)
        if len(lot)
    ]
    at_once = max(1, MEMORY_BUDGET // (16 * len(states) * width * len(used)))
    for start in range(0, len(lots), at_once):
        wave = lots[start : start + at_once]
        if at_once == 1:  # There is no room for a second copy of the values.
            add(wave[0], values, int(outputs[wave[0][0]]))
            continue
        for lot, part in zip(wave, parallel_map(apart, wave), strict=True):
            values[:, outputs[lot[0]] : outputs[lot[0]] + width] += part
    return values


def interventional_steps(lengths: Ints, width: int, rows: int, background: int) -> float:
    """Roughly the processor cycles for leaves with so many features on their paths."""
    leaves = np.bincount(lengths)
    length = np.arange(len(leaves))
    patterns = 2.0 ** np.minimum(length, 60)
    pairs = np.minimum(patterns, rows / 3) * (60 + np.minimum(patterns, background / 3) / 8)
    solving = np.where(length > MOST_TABLED_FEATURES, pairs, np.minimum(pairs, patterns * length))
    return float(leaves @ (LEAF_STEPS + solving + length * width * rows + 4 * (rows + background)))


@kernel
def _add_values(
    roots: Ints, splits: Ints, members: Array, leaves: Floats, parent: Ints, lengths: Ints,
    slot: Ints, splits_below: Ints, levels: int, twig_bits: int, orderings: Floats, sizes: Array,
    states: Ints, weights: Floats, values: Floats, output: int,
) -> None:  # fmt: skip
    """Add some trees' values for the leading rows of ``states``, from one output on."""
    (features, rows), width, asked = states.shape, leaves.shape[1], values.shape[2]
    most_tests = levels + twig_bits + 1
    branches, bits = np.empty(most_tests, np.int32), np.empty(most_tests, np.int32)
    patterns = np.empty((most_tests // WORD + 1, rows), np.uint32)
    table, keys = np.empty(4 * rows, np.int32), np.empty(rows, np.uint64)
    classes, firsts = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    leaf_classes, leaf_firsts = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    twig_weights, leaf_weights = np.empty(rows), np.empty(rows)
    twig_states = np.empty(states.shape, np.int32)
    twig_values = np.empty((min(features, most_tests), width, asked))
    room, shares = np.empty((2, len(sizes))), np.empty((len(orderings), asked))
    pending, twig = np.empty(levels + 2, np.int32), np.empty(2 * twig_bits + 3, np.int32)
    touched, touched_by = np.empty(most_tests, np.int32), np.full(features, -1, np.int32)
    # A feature's line in ``twig_values``, and the line of each feature on a leaf's path.
    line_of, slot_line = np.empty(features, np.int32), np.empty(len(orderings), np.int32)

    for root in roots:
        pending[0], waiting = root, np.int64(splits_below[root] > 0)
        while waiting:
            waiting -= 1
            top = pending[waiting]
            if splits_below[top] > 1 and lengths[top] + splits_below[top] > twig_bits:
                pending[waiting], pending[waiting + 1] = splits[top, CHILD], splits[top, CHILD] + 1
                waiting += 2
                continue

            # Class the rows by the path's features, and by each split of the twig.
            path = _list_path(top, parent, slot, branches, bits)
            forks = _list_twig(top, splits, twig)
            tests, length, nodes = path + forks, lengths[top] + forks, 2 * forks + 1
            for fork in range(forks):
                branches[path + fork], bits[path + fork] = twig[2 * fork + 1], lengths[top] + fork
            words = (length + WORD - 1) // WORD
            mark_failures(
                splits, members, parent, branches, bits, tests, words, states, rows, patterns
            )
            count, leading = classify(
                patterns, length, rows, asked, weights, table, keys, classes, firsts, twig_weights
            )

            # Keep one row of each class, in the features that the twig involves.
            involved = 0
            for test in range(tests):
                feature = splits[parent[branches[test]], FEATURE]
                if touched_by[feature] != top:
                    touched_by[feature], touched[involved], line_of[feature] = (
                        top,
                        feature,
                        involved,
                    )
                    for c in range(count):
                        twig_states[feature, c] = states[feature, firsts[c]]
                    for k in range(width):
                        for c in range(leading):
                            twig_values[involved, k, c] = 0
                    involved += 1

            # Solve each leaf for those rows, which its own path tells apart less finely.
            for n in range(nodes):
                leaf = twig[n]
                if splits_below[leaf] or _all_zero(leaves, twig, n, n + 1, 0, width):
                    continue
                tests = _list_path(leaf, parent, slot, branches, bits)
                length = lengths[leaf]
                words = (length + WORD - 1) // WORD
                mark_failures(
                    splits, members, parent, branches, bits, tests, words, twig_states, count,
                    patterns,
                )  # fmt: skip
                distinct, wanted = classify(
                    patterns, length, count, leading, twig_weights, table, keys, leaf_classes,
                    leaf_firsts, leaf_weights,
                )  # fmt: skip
                if prefers_table(length, wanted, distinct) and 1 << length <= len(sizes):
                    solve_by_table(
                        patterns, leaf_firsts, leaf_weights, distinct, wanted, length, orderings,
                        sizes, room, shares,
                    )  # fmt: skip
                else:
                    solve_by_pairs(
                        patterns, leaf_firsts, leaf_weights, distinct, wanted, length, orderings,
                        shares,
                    )  # fmt: skip
                for test in range(tests):
                    slot_line[bits[test]] = line_of[splits[parent[branches[test]], FEATURE]]
                for k in range(width):
                    value = leaves[leaf, k]
                    for j in range(length if value else 0):
                        line = slot_line[j]
                        for c in range(leading):
                            twig_values[line, k, c] += value * shares[j, leaf_classes[c]]

            # Give every row the values of its class.
            for k in range(width):
                if not _all_zero(leaves, twig, 0, nodes, k, k + 1):
                    for j in range(involved):
                        feature = touched[j]
                        for i in range(asked):
                            values[feature, output + k, i] += twig_values[j, k, classes[i]]


@borrowing
def _list_path(node: int, parent: Ints, slot: Ints, branches: Ints, bits: Ints) -> int:
    """List the branches from a node up to the root, each with its feature's bit."""
    count = 0
    while parent[node] != node:
        branches[count], bits[count] = node, slot[node]
        node, count = parent[node], count + 1
    return count


@borrowing
def _list_twig(top: int, splits: Ints, twig: Ints) -> int:
    """List a subtree's nodes: its top, then each split's two children. Gives the splits."""
    twig[0], forks, n = top, 0, 0
    while n <= 2 * forks:
        child = splits[twig[n], CHILD]
        if child != twig[n]:
            twig[2 * forks + 1], twig[2 * forks + 2] = child, child + 1
            forks += 1
        n += 1
    return forks


@borrowing
def _all_zero(leaves: Floats, twig: Ints, start: int, stop: int, low: int, high: int) -> bool:
    """Whether a range of a twig's nodes adds nothing to a range of outputs, as pure leaves do."""
    total = 0.0
    for n in range(start, stop):
        for k in range(low, high):
            total += abs(leaves[twig[n], k])
    return total == 0
