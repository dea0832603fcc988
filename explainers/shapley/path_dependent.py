"""Path-dependent TreeSHAP: an unknown feature sends a row both ways, as training rows went.

Let r be the share of training rows that a leaf's splits on a feature let pass, and let o be 1 if
they let the explained row pass. The leaf then gives feature i its value times

    (o[i] - r[i]) * integral from 0 to 1 of the product over j != i of (r[j] (1 - t) + o[j] t) dt.

The integrand is a polynomial, so Gauss-Legendre quadrature is exact. Its factors are all
positive, which keeps it accurate at any depth. Products are carried down the tree and their sums
back up, for a block of rows at a time.
"""

from functools import partial

import numpy as np
from scipy.special import roots_legendre

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from ..parallel import in_blocks, inline, kernel
from ..trees.states import CHILD, FEATURE, LISTED, LOW, SPAN, StateTrees
from .paths import Paths

LANES = 128
#: Rows in one call of the kernel, so that an interrupt is heard.
MOST_ROWS = 8 * LANES
#: Whether a row passes the splits on a branch's feature: up to the earlier one, and this one too.
FAILED_EARLIER, FAILS_HERE, PASSES = 0.0, 1.0, 2.0


def path_dependent_values(
    trees: StateTrees, paths: Paths, leaves: Floats, rows: Ints
) -> tuple[Floats, Floats]:
    """The values (features, outputs, rows), and each output's mean over the training rows."""
    form = trees.form
    outputs = form.outputs.astype(np.int32)
    base = np.zeros(len(form.intercept))
    cover = form.cover[trees.source].astype(np.float64)
    if np.isnan(cover).any():
        raise InputError(
            "This model keeps no training counts, which path-dependent values need. "
            "Choose method='tree'."
        )
    branch, share = _shares(trees.starts, trees.splits, paths.earlier, cover, outputs, leaves, base)

    orders = (np.maximum.reduceat(paths.features, trees.starts[:-1]) + 1) // 2
    rules = np.zeros((orders.max() + 1, orders.max(), 2))
    for order in np.unique(orders[orders > 0]):
        points, weights = roots_legendre(order)
        rules[order, :order] = np.column_stack([points + 1, weights]) / 2

    values = np.zeros((len(trees.states), len(base), len(rows)))
    run = partial(
        _add_values, trees.starts, trees.splits, trees.members, outputs, leaves, paths.parent,
        paths.depth, paths.earlier, int(paths.depth.max()) + 1, branch, share, orders, rules,
        trees.states.take(rows, axis=1), values,
    )  # fmt: skip
    in_blocks(run, len(rows), LANES, MOST_ROWS)
    return values, base


def path_dependent_steps(paths: Paths, width: int, rows: int) -> float:
    """Roughly the processor cycles that so many rows take."""
    return len(paths.depth) * (int(paths.features.max()) / 2 + 1) * (width + 1) * rows


@kernel
def _shares(
    starts: Ints, splits: Ints, earlier: Ints, cover: Floats, outputs: Ints, leaves: Floats,
    base: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    """Each branch's share of its parent's rows, and the product of those on the same feature."""
    branch, share, reach = np.ones(len(cover)), np.ones(len(cover)), np.ones(len(cover))
    for tree in range(len(outputs)):
        for node in range(starts[tree], starts[tree + 1]):
            first = splits[node, CHILD]
            if first == node:
                for k in range(leaves.shape[1]):
                    base[outputs[tree] + k] += reach[node] * leaves[node, k]
                continue
            both = cover[first] + cover[first + 1]
            for child in range(first, first + 2):
                branch[child] = cover[child] / both if both > 0 else 0.5
                share[child] = share[earlier[child]] * branch[child]
                reach[child] = reach[node] * branch[child]
    return branch, share


@inline
def _by_case(case: float, passes: float, fails_here: float, failed_earlier: float) -> float:
    otherwise = fails_here if case == FAILS_HERE else failed_earlier
    return passes if case == PASSES else otherwise


@kernel
def _add_values(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Floats, parent: Ints,
    depth: Ints, earlier: Ints, levels: int, branch: Floats, share: Floats, orders: Ints,
    rules: Floats, states: Ints, values: Floats, start: int, stop: int,
) -> None:  # fmt: skip
    width, size = leaves.shape[1], min(LANES, stop - start)
    cases = np.full((levels, size), PASSES)
    products = np.ones((levels, rules.shape[1], size))
    sums = np.zeros((levels, width, rules.shape[1], size))
    for first in range(start, stop, LANES):
        lanes, offset = min(LANES, stop - first), np.uint64(first)
        for tree in range(len(outputs)):
            root, order = starts[tree], orders[tree]
            node, entering = splits[root, CHILD], True
            while node != root:
                above, level = parent[node], depth[node]
                feature, side = splits[above, FEATURE], node - splits[above, CHILD]
                is_leaf = splits[node, CHILD] == node
                if entering:
                    low, span, before = (
                        splits[above, LOW],
                        splits[above, SPAN],
                        depth[earlier[node]],
                    )
                    if span == LISTED:
                        for i in range(lanes):
                            state = states[feature, offset + np.uint64(i)]
                            case = PASSES if members[np.uint32(low + state)] == side else FAILS_HERE
                            cases[level, i] = case if cases[before, i] == PASSES else FAILED_EARLIER
                    else:
                        for i in range(lanes):
                            state = states[feature, offset + np.uint64(i)]
                            inside = np.uint32(state - low) < np.uint32(span)
                            case = PASSES if inside == (side == 1) else FAILS_HERE
                            cases[level, i] = case if cases[before, i] == PASSES else FAILED_EARLIER

                r, old, ratio = share[node], share[earlier[node]], branch[node]
                for q in range(order):
                    t, weight = rules[order, q, 0], rules[order, q, 1]
                    # This branch's factor replaces the earlier one's, in products and in credit.
                    undo = 1 / (old * (1 - t) + t)
                    kept, lost = (r * (1 - t) + t) * undo, r * (1 - t) * undo
                    if entering and not is_leaf:
                        for i in range(lanes):
                            factor = _by_case(cases[level, i], kept, lost, ratio)
                            products[level, q, i] = products[level - 1, q, i] * factor
                        continue
                    gain = weight * ((1 - r) / (r * (1 - t) + t) - (1 - old) * undo)
                    loss = weight * (-1 / (1 - t) - (1 - old) * undo)
                    for k in range(width):
                        output, value = outputs[tree] + k, leaves[node, k]
                        if not is_leaf:
                            for i in range(lanes):
                                below = sums[level, k, q, i]
                                sums[level, k, q, i] = 0
                                sums[level - 1, k, q, i] += below
                                credit = below * _by_case(cases[level, i], gain, loss, 0.0)
                                values[feature, output, offset + np.uint64(i)] += credit
                        elif value:
                            for i in range(lanes):
                                factor = _by_case(cases[level, i], kept, lost, ratio)
                                below = value * products[level - 1, q, i] * factor
                                sums[level - 1, k, q, i] += below
                                credit = below * _by_case(cases[level, i], gain, loss, 0.0)
                                values[feature, output, offset + np.uint64(i)] += credit

                if entering and not is_leaf:
                    node = splits[node, CHILD]
                else:
                    node, entering = above if side else node + 1, not side
