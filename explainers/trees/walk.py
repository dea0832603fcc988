"""Follow rows down trees of any size, many at a time, with few branches on the data."""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import Position, borrowing, kernel, unsigned
from .states import CHILD, FEATURE, LOW, SPAN, is_inside

# The fields of a walker: its node, where its row starts among the states, and a changed feature.
# One that carries questions also has its row, its batch of them, and a bit for each of its own.
NODE, ROW_START, CHANGED, ROW, FIRST, SIZE, BITS = range(7)
FIELDS = 7
BATCH = 32
#: The questions that are under way together.
WALKING = 8192
#: The steps between looks at which walkers have arrived.
STRIDE = 3


@borrowing
def _descend(
    splits: Ints, members: Array, states: Ints, walkers: Ints, active: Ints, count: int
) -> None:
    """Take the first ``count`` walkers to a leaf or a split on their feature, a step each in turn.

    Interleaving them hides the wait for memory.
    """
    for k in range(count):
        active[k] = k
    while count:
        for _ in range(STRIDE):  # Those that have arrived stay, so a step too many does no harm.
            for k in range(count):
                w = unsigned(active[k])
                node = unsigned(walkers[w, NODE])
                feature = splits[node, FEATURE]
                state = states[unsigned(walkers[w, ROW_START] + feature)]
                inside = is_inside(splits[node, LOW], splits[node, SPAN], members, state)
                step = splits[node, CHILD] + inside - np.int32(node)
                walkers[w, NODE] += step * (feature != walkers[w, CHANGED])
        kept = unsigned(0)
        for k in range(count):
            w = unsigned(active[k])
            node = unsigned(walkers[w, NODE])
            active[kept] = w
            going = (splits[node, CHILD] != node) & (splits[node, FEATURE] != walkers[w, CHANGED])
            kept = unsigned(kept + going)
        count = int(kept)


@kernel
def walk_sums(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    states: Ints, start: int, stop: int, sums: Floats,
) -> None:  # fmt: skip
    """Fill ``sums[start:stop]`` for trees of any size, from states of shape (rows, features)."""
    rows = stop - start
    walkers, active = np.full((rows, CHANGED + 1), -1, np.int32), np.empty(rows, np.int32)
    flat, totals = states[start:stop].reshape(-1), sums[start:stop]
    for i in range(rows):
        walkers[i, ROW_START] = i * states.shape[1]
    for tree, output in enumerate(outputs):
        for i in range(rows):
            walkers[i, NODE] = starts[tree]
        _descend(splits, members, flat, walkers, active, rows)
        for k in range(len(leaves)):
            for i in range(rows):
                totals[i, output + k] += leaves[k, unsigned(walkers[i, NODE])]


@kernel
def walk_changes(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    states: Ints, asked: Ints, first_asked: Ints, gains: Ints,
) -> None:  # fmt: skip
    """Add to ``gains`` (rows, questions, outputs) what each question changes in each row's sum.

    ``asked`` is (rows, questions): new states, those of feature ``j`` from ``first_asked[j]`` on.
    A question is walked only from where it leaves the row's own path, and together with the others
    about its feature until a split parts them.
    """
    rows, questions = asked.shape
    flat, chunk = states.reshape(-1), max(1, WALKING // questions)
    walkers, forks = np.empty((2, chunk * questions + 1, FIELDS), np.int32)
    active, own_leaf = np.empty(len(walkers), np.int32), np.empty(rows, np.int32)
    gone = np.empty(questions, np.uint32)
    for tree, output in enumerate(outputs):
        for start in range(0, rows, chunk):
            count = 0
            for row in range(start, min(start + chunk, rows)):
                own_leaf[row], count = _set_out(
                    splits, members, starts[tree], states, asked, first_asked,
                    unsigned(row), gone, walkers, count,
                )  # fmt: skip
            while count:
                _descend(splits, members, flat, walkers, active, count)
                made = 0
                for w in range(count):
                    node = unsigned(walkers[w, NODE])
                    if splits[node, CHILD] == node:
                        _arrive(walkers, w, leaves, own_leaf, output, gains)
                    else:
                        made = _fork(splits, members, asked, walkers, w, forks, made)
                walkers, forks, count = forks, walkers, made


@borrowing
def _set_out(
    splits: Ints, members: Array, root: int, states: Ints, asked: Ints, first_asked: Ints,
    row: Position, gone: Ints, walkers: Ints, count: int,
) -> tuple[Position, int]:  # fmt: skip
    """Follow a row to its own leaf, adding a walker wherever questions turn off its path."""
    for question in range(len(gone)):
        gone[question] = 0
    node = unsigned(root)
    while splits[node, CHILD] != node:
        feature, child = unsigned(splits[node, FEATURE]), splits[node, CHILD]
        side = is_inside(splits[node, LOW], splits[node, SPAN], members, states[row, feature])
        first, end = first_asked[feature], first_asked[feature + 1]
        while first < end:
            w, size = unsigned(count), min(BATCH, end - first)
            inside = _inside_bits(splits, node, members, asked, row, first, size)
            turning = unsigned((inside ^ ((1 << size) - 1) * side) & ~gone[unsigned(first)])
            gone[unsigned(first)] |= turning
            walkers[w, NODE], walkers[w, ROW_START] = child + 1 - side, row * states.shape[1]
            walkers[w, CHANGED], walkers[w, ROW] = feature, row
            walkers[w, FIRST], walkers[w, SIZE], walkers[w, BITS] = first, size, turning
            count += int(turning != 0)
            first += size
        node = unsigned(child + side)
    return node, count


@borrowing
def _fork(
    splits: Ints, members: Array, asked: Ints, walkers: Ints, w: int, forks: Ints, made: int
) -> int:
    """Part a walker's questions at a split on their feature, and add the parts to ``forks``."""
    node, row, bits = unsigned(walkers[w, NODE]), unsigned(walkers[w, ROW]), walkers[w, BITS]
    inside = _inside_bits(splits, node, members, asked, row, walkers[w, FIRST], walkers[w, SIZE])
    for side in range(2):
        fork, part = unsigned(made), unsigned(bits & (inside if side else ~inside))
        for field in range(FIELDS):
            forks[fork, field] = walkers[w, field]
        forks[fork, NODE], forks[fork, BITS] = splits[node, CHILD] + side, part
        made += int(part != 0)
    return made


@borrowing
def _arrive(walkers: Ints, w: int, leaves: Ints, own_leaf: Ints, output: int, gains: Ints) -> None:
    row = unsigned(walkers[w, ROW])
    for k in range(len(leaves)):
        gain = leaves[k, unsigned(walkers[w, NODE])] - leaves[k, unsigned(own_leaf[row])]
        bits = np.int64(unsigned(walkers[w, BITS]))
        while bits:
            lowest = (np.float64(bits & -bits).view(np.int64) >> 52) - 1023  # A float's exponent.
            gains[row, unsigned(walkers[w, FIRST] + lowest), unsigned(output + k)] += gain
            bits &= bits - 1


@borrowing
def _inside_bits(
    splits: Ints, node: Position, members: Array, asked: Ints, row: Position, first: int, size: int
) -> np.uint32:
    """A bit for each of some questions, set if its state is inside the split."""
    bits, low, span = unsigned(0), splits[node, LOW], splits[node, SPAN]
    for k in range(size):
        inside = is_inside(low, span, members, asked[row, unsigned(first + k)])
        bits = unsigned(bits | unsigned(inside) << unsigned(k))
    return bits
