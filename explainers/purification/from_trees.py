"""A tree ensemble as tables: each leaf belongs to the term of the features on its path."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..parallel import kernel
from ..predictors.trees import TreePredictor
from ..trees.states import CHILD, FEATURE, LISTED, LOW, SPAN, is_inside
from .grids import Cells, Grid, Key, Table, shape_of
from .source import Source

HIGHEST_ORDER = 12
#: Leaves times the states of a feature: the work of laying the leaves on grids.
MOST_LEAF_STATES = 2**28


class TreeSource(Source):
    predictor: TreePredictor

    def __init__(self, predictor: TreePredictor) -> None:
        self.trees = trees = predictor.trees
        form = trees.form
        super().__init__(predictor, predictor.has_link, len(form.intercept))
        self.states, self.state_counts = trees.states, trees.state_counts
        self.intercept = form.intercept @ self.selection + self.shift
        self._leaves: dict[Key, Ints] = {}

    @cached_property
    def _parents(self) -> Ints:
        splits = self.trees.splits
        inner = np.flatnonzero(~self.trees.is_leaf)
        parents = np.full(len(splits), -1, np.int32)
        parents[splits[inner, CHILD]] = parents[splits[inner, CHILD] + 1] = inner
        return parents

    @cached_property
    def _values(self) -> Floats:
        """(nodes, outputs)."""
        form, starts = self.trees.form, self.trees.starts
        stored = form.value.take(self.trees.source, axis=0) / form.divisor
        first = np.repeat(form.outputs, np.diff(starts))
        values = np.zeros((len(stored), self.selection.shape[1]))
        for k in range(stored.shape[1]):
            values += stored[:, k, None] * self.selection[first + k]
        return values

    def stored_grids(self, most_terms: float) -> Mapping[Key, Grid] | None:
        trees, leaves = self.trees, np.flatnonzero(self.trees.is_leaf)
        if len(leaves) * int(self.state_counts.max()) > MOST_LEAF_STATES:
            return None
        features, reached = _path_features(trees.splits, self._parents, self.state_counts, leaves)
        if (features[:, -1] >= 0).any():
            return None
        features, leaves = features[reached], leaves[reached]
        order = np.lexsort(features.T[: max(1, (features >= 0).any(axis=0).sum())])
        features, leaves = features[order], leaves[order]
        starts = np.flatnonzero(np.r_[True, (features[1:] != features[:-1]).any(axis=1)])
        keys = [tuple(j for j in line if j >= 0) for line in features[starts].tolist()]
        if max(len(keys), sum(2 ** len(key) for key in keys) / 32) > most_terms:
            return None
        self._leaves = dict(zip(keys, np.split(leaves, starts[1:]), strict=True))
        return {
            key: tuple([Cells(*_cells(self._inside(key, feature))) for feature in key])
            for key in keys
        }

    def stored_tables(self, grids: Mapping[Key, Grid]) -> Iterator[Table]:
        for key, grid in grids.items():
            shape, values = shape_of(grid), self._values[self._leaves[key]]
            sides = [self._inside(key, j, cells.first) for j, cells in zip(key, grid, strict=True)]
            flat = _paint(np.hstack(sides), np.array(shape), values) if key else values.sum(axis=0)
            yield Table(key, grid, flat.reshape(*shape, -1))

    def _inside(self, key: Key, feature: int, states: Ints | None = None) -> Bools:
        """(leaves, states): which states of a feature can reach each of a term's leaves."""
        if states is None:
            states = np.arange(self.state_counts[feature], dtype=np.int32)
        trees = self.trees
        return _reach(
            trees.splits, trees.members, self._parents, self._leaves[key], feature, states
        )

    def sums(self, donors: Ints) -> Floats:
        sums = self.predictor.sums(donors) * (self.predictor.unit / self.predictor.divisor)
        return np.asarray(sums @ self.selection + self.intercept)

    @cached_property
    def _gains(self) -> Floats:
        """For each split, the squared error that it removes, judged by its leaves' covers."""
        cover = self.trees.form.cover.take(self.trees.source).astype(np.float64)
        return _split_gains(self.trees.splits, cover, self._values.copy())

    def cut_gains(self) -> list[Floats]:
        feature, low, span, _ = self.trees.splits.T
        ends = np.cumsum(self.state_counts + 1)
        cut = ~self.trees.is_leaf & (span > 0)
        at = (ends - self.state_counts - 1)[feature[cut]] + low[cut]
        gains = sum(np.bincount(end, self._gains[cut], ends[-1]) for end in (at, at + span[cut]))
        return [np.r_[0, part[1:-1]] for part in np.split(np.asarray(gains), ends[:-1])]

    def linked_features(self) -> Floats:
        return _linked(self.trees.splits, self._parents, self._gains, len(self.states))


@kernel
def _path_features(splits: Ints, parents: Ints, counts: Ints, leaves: Ints) -> tuple[Ints, Bools]:
    """Each leaf's features in order, padded with -1, and whether the table's values can reach it.

    A split that sends all of the table's values one way is no condition.
    """
    features = np.full((len(leaves), HIGHEST_ORDER + 1), -1, np.int32)
    reached = np.ones(len(leaves), np.bool_)
    for k in range(len(leaves)):
        node, found = leaves[k], 0
        while parents[node] >= 0:
            parent = parents[node]
            feature, span = splits[parent, FEATURE], splits[parent, SPAN]
            if span == 0 or span == counts[feature]:
                reached[k] &= (node > splits[parent, CHILD]) == (span > 0)
            else:
                at = 0
                while at < found and features[k, at] < feature:
                    at += 1
                if features[k, at] != feature:
                    for later in range(found, at, -1):
                        features[k, later] = features[k, later - 1]
                    features[k, at] = feature
                    found += 1
                if found > HIGHEST_ORDER:
                    return features, reached
            node = parent
    return features, reached


@kernel
def _reach(
    splits: Ints, members: Array, parents: Ints, leaves: Ints, feature: int, states: Ints
) -> Bools:
    inside = np.ones((len(leaves), len(states)), np.bool_)
    for k in range(len(leaves)):
        node = leaves[k]
        while parents[node] >= 0:
            parent = parents[node]
            if splits[parent, FEATURE] == feature:
                low, span = splits[parent, LOW], splits[parent, SPAN]
                side = node > splits[parent, CHILD]
                for s in range(len(states)):
                    if span == LISTED:
                        inside[k, s] &= is_inside(low, span, members, states[s]) == side
                    else:
                        inside[k, s] &= (low <= states[s] < low + span) == side
            node = parent
    return inside


@kernel
def _cells(inside: Bools) -> tuple[Ints, Ints]:
    """Put together the states that reach the same leaves."""
    states = inside.shape[1]
    of_state, first = np.zeros(states, np.int32), np.zeros(states, np.int32)
    renamed, count = np.empty(2 * states, np.int32), 1
    for line in inside:
        renamed[: 2 * count] = -1
        count = 0
        for state in range(states):
            half = 2 * of_state[state] + line[state]
            if renamed[half] < 0:
                renamed[half], first[count] = count, state
                count += 1
            of_state[state] = renamed[half]
    return of_state, first[:count]


@kernel
def _paint(inside: Bools, shape: Ints, values: Floats) -> Floats:
    """Add each leaf's values to its box of cells. ``inside`` has the sides end to end."""
    size = 1
    for side in shape:
        size *= side
    last = shape[-1]
    table = np.zeros((values.shape[1], size))
    lines, grown = np.empty(size // last, np.int32), np.empty(size // last, np.int32)
    for leaf in range(len(inside)):
        lines[0], count, start = 0, 1, 0
        for side in shape[:-1]:
            more = 0
            for cell in range(side):
                for k in range(count * inside[leaf, start + cell]):
                    grown[more] = lines[k] * side + cell
                    more += 1
            lines, grown, count, start = grown, lines, more, start + side
        low, high = start, start + last
        while low < high and not inside[leaf, low]:
            low += 1
        while low < high and not inside[leaf, high - 1]:
            high -= 1
        for output in range(len(table)):
            value = values[leaf, output]
            for k in range(count if value else 0):
                shift = lines[k] * last - start
                for cell in range(low, high):
                    table[output, np.uint64(shift + cell)] += value * inside[leaf, np.uint64(cell)]
    return table.T


@kernel
def _split_gains(splits: Ints, cover: Floats, means: Floats) -> Floats:
    gains = np.zeros(len(splits))
    for node in range(len(splits) - 1, -1, -1):
        child = splits[node, CHILD]
        if child != node:
            left, right = max(cover[child], 1e-12), max(cover[child + 1], 1e-12)
            for output in range(means.shape[1]):
                gap = means[child + 1, output] - means[child, output]
                means[node, output] = means[child, output] + gap * right / (left + right)
                gains[node] += gap * gap * left * right / (left + right)
    return gains


@kernel
def _linked(splits: Ints, parents: Ints, gains: Floats, features: int) -> Floats:
    linked = np.zeros((features, features))
    for node in range(len(splits)):
        if gains[node] > 0:
            feature, above = splits[node, FEATURE], node
            while above >= 0:
                linked[feature, splits[above, FEATURE]] += gains[node]
                linked[splits[above, FEATURE], feature] += gains[node]
                above = parents[above]
    return linked
