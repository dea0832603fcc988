"""An ensemble rewritten for one table, in terms of the table's own features.

Rows whose values of a feature no split tells apart share a *state*, a small whole number. Every
split then asks whether a state is inside a set, nearly always an interval. Precision, missing
values, categories and a pipeline's encodings are all settled here, so kernels compare integers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..parallel import borrowing, kernel
from .form import TreeEnsemble

# The fields of a split. States from LOW up to LOW + SPAN are inside, unless SPAN is LISTED: then
# ``members[LOW + state]`` says which are. Rows outside go to CHILD, and rows inside to CHILD + 1.
# A leaf is its own child, and has nothing inside.
FEATURE, LOW, SPAN, CHILD = range(4)
LISTED = -1
MOST_LISTED_STATES = 2**28


@borrowing
def is_inside(low: int, span: int, members: Array, state: int) -> bool:
    if span == LISTED:
        return bool(members[np.uint32(low + state)])
    return bool(np.uint32(state - low) < np.uint32(span))


@dataclass(frozen=True, eq=False)
class StateTrees:
    """Tree ``t`` has the nodes from ``starts[t]`` to ``starts[t + 1]``, parents first."""

    form: TreeEnsemble
    starts: Ints
    #: (nodes, 4), and the sets that are not intervals.
    splits: Ints
    members: Array
    #: Each node's position in the form's arrays.
    source: Ints
    #: (features, rows), and the number of states of each feature.
    states: Ints
    state_counts: Ints

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.splits[:, CHILD] == np.arange(len(self.splits)))


def bind_trees(
    form: TreeEnsemble, data: object, owners: Ints, shape: tuple[int, int]
) -> StateTrees:
    """Rewrite an ensemble for a table of (rows, features), whose columns reach it as ``data``."""
    rows, features = shape
    read = form.encoder(data)
    tests = _Tests(len(form.column))
    states = np.zeros((features, rows), np.int32)
    counts = np.ones(features, np.int32)
    narrow = np.int16 if len(owners) < 2**15 else np.int32  # NumPy sorts these in linear time.
    by_column = np.argsort(form.column.astype(narrow), kind="stable")
    nodes_of = np.split(by_column, np.cumsum(np.bincount(form.column + 1, None, len(owners) + 1)))
    for feature in range(features):
        used = [int(c) for c in np.flatnonzero(owners == feature) if len(nodes_of[c + 1])]
        if not used:
            continue
        columns = [_Column(form, nodes_of[c + 1]) for c in used]
        states[feature], examples = _states(columns, used, read)
        counts[feature] = examples.shape[1]
        for column, ranks in zip(columns, examples, strict=True):
            tests.add(feature, column, ranks)
    left, right = form.left.astype(np.int32), form.right.astype(np.int32)
    layout = _breadth_first(form.roots, form.column < 0, left, right, tests.fields)
    starts, splits, source = layout
    return StateTrees(form, starts, splits, np.concatenate(tests.members), source, states, counts)


class _Column:
    """The splits on one of the model's columns, and each value's rank among them."""

    def __init__(self, form: TreeEnsemble, nodes: Ints) -> None:
        self.nodes = nodes
        self.missing_left = form.missing_left[nodes]
        self.on_categories = int(nodes[0]) in form.left_codes
        if self.on_categories:
            self.sets = [form.left_codes[node] for node in nodes.tolist()]
            self.codes = np.concatenate(self.sets)
            self.cuts = np.unique(self.codes).astype(np.float64)
        else:
            self.thresholds = form.threshold[nodes]
            self.cuts = np.unique(self.thresholds)
        self.missing_rank = len(self.cuts) + 1

    def ranks(self, values: Floats) -> Ints:
        if not self.on_categories:
            return _ranks(self.cuts, np.array(values))
        codes = np.where(values < 0, -1, np.trunc(values))
        ranks = _ranks(self.cuts, codes)
        # Every code that no split lists gets one rank, the last before missing.
        listed = np.append(self.cuts, [np.inf, np.nan])[ranks] == codes
        return np.where(listed | np.isnan(codes), ranks, len(self.cuts))

    def goes_right(self, ranks: Ints) -> tuple[Bools, Ints]:
        """A table of (distinct splits, states), and each node's line in it."""
        if self.on_categories:
            lines = np.arange(len(self.nodes))
            table = np.ones((len(lines), self.missing_rank + 1), bool)
            owner = np.repeat(lines, [len(codes) for codes in self.sets])
            table[owner, np.searchsorted(self.cuts, self.codes)] = False
            table[:, -1] = ~self.missing_left
            return table[:, ranks], lines
        keys = 2 * _ranks(self.cuts, self.thresholds) + self.missing_left
        distinct, lines = np.unique(keys, return_inverse=True)
        if len(distinct) * len(ranks) > MOST_LISTED_STATES:
            raise MemoryError("too many splits on columns that come from one feature")
        cut, missing_left = np.divmod(distinct[:, None], 2)
        return np.where(ranks == self.missing_rank, missing_left == 0, ranks > cut), lines


def _states(
    columns: list[_Column], positions: list[int], read: Callable[[int], Floats]
) -> tuple[Ints, Ints]:
    """Each row's state, and each column's rank in each state: (columns, states).

    States are in the order of the first column's ranks, so that its splits are intervals.
    """
    states: Ints = np.zeros(1, np.int64)
    examples = np.zeros((0, 1), np.int32)
    for column, position in zip(columns, positions, strict=True):
        width = column.missing_rank + 1
        keys = states * width + column.ranks(read(position))
        if examples.shape[1] * width <= 4 * len(keys):
            present = np.bincount(keys) > 0
            distinct, states = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
        else:
            distinct, states = np.unique(keys, return_inverse=True)
        examples = np.vstack([examples[:, distinct // width], distinct % width])
    return states, examples


class _Tests:
    """Each node's feature and the states that go right, in the form's order of nodes."""

    def __init__(self, nodes: int) -> None:
        self.fields = np.zeros((nodes, CHILD), np.int32)
        self.members = [np.zeros(1, np.uint8)]
        self.listed = 1

    def add(self, feature: int, column: _Column, ranks: Ints) -> None:
        if column.on_categories or (np.diff(ranks) < 0).any():
            table, lines = column.goes_right(ranks)
            low, span = (part[lines] for part in self._as_intervals(table))
        else:
            first_above = np.searchsorted(ranks, np.arange(column.missing_rank), side="right")
            low = first_above[_ranks(column.cuts, column.thresholds)]
            span = np.where(column.missing_left, first_above[-1], len(ranks)) - low
        self.fields[column.nodes] = np.column_stack([np.full(len(low), feature), low, span])

    def _as_intervals(self, table: Bools) -> tuple[Ints, Ints]:
        low, span = table.argmax(axis=1), table.sum(axis=1)
        end = table.shape[1] - table[:, ::-1].argmax(axis=1)
        scattered = np.flatnonzero((span > 0) & (end - low != span))
        low[scattered] = self.listed + np.arange(len(scattered)) * table.shape[1]
        span[scattered] = LISTED
        self.members.append(table[scattered].ravel().view(np.uint8))
        self.listed += len(self.members[-1])
        return low, span


@kernel
def _ranks(cuts: Floats, values: Floats) -> Ints:
    """How many cuts lie below each value; one more than all for NaN.

    All values are bisected in step, which is several times faster than ``searchsorted``.
    """
    ranks = np.zeros(len(values), np.int32)
    remaining = len(cuts) + 1
    while remaining > 1:
        half = remaining // 2
        for i in range(len(values)):
            ranks[i] += half * (cuts[np.uint32(ranks[i] + half - 1)] < values[i])
        remaining -= half
    for i in range(len(values)):
        if np.isnan(values[i]):
            ranks[i] = len(cuts) + 1
    return ranks


@kernel
def _breadth_first(
    roots: Ints, is_leaf: Bools, left: Ints, right: Ints, fields: Ints
) -> tuple[Ints, Ints, Ints]:
    """Put siblings side by side, and leave out nodes that pruning cut off."""
    starts = np.zeros(len(roots) + 1, np.int32)
    splits = np.zeros((len(left), 4), np.int32)
    source = np.empty(len(left), np.int32)
    node = 0
    for tree, root in enumerate(roots):
        source[node], end = root, node + 1
        while node < end:
            old = source[node]
            splits[node, CHILD] = node
            if not is_leaf[old]:
                for field in range(CHILD):
                    splits[node, field] = fields[old, field]
                splits[node, CHILD], source[end], source[end + 1] = end, left[old], right[old]
                end += 2
            node += 1
        starts[tree + 1] = node
    return starts, splits[:node], source[:node]
