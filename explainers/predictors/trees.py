"""Answers for a tree ensemble, from whichever kernel suits its size."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..models import Model
from ..parallel import in_blocks, parallel_map
from ..trees import scan, walk
from ..trees.cube import corner_sums, cube_rises
from ..trees.form import TreeEnsemble
from ..trees.program import JUMP, compile_jumps
from ..trees.states import bind_trees
from ..trees.sweep import LANES, sweep
from .base import MEMORY_BUDGET, Boxes, Change, batched
from .inputs import Inputs
from .summing import SummingPredictor, exact_unit

MOST_SWEPT_STATES = 100_000
#: Up to this many runs times nodes per tree, trying every corner beats following the box.
MOST_SCANNED_CORNER_NODES = 1500
BOXES = 512
WALKED_ROWS = 8192
WALKED_QUESTIONS = 2**17


class TreePredictor(SummingPredictor):
    def __init__(
        self, model: Model, frame: pd.DataFrame, inputs: Inputs, form: TreeEnsemble
    ) -> None:
        super().__init__(model, frame, form)
        self.path = inputs.path("trees")
        self.trees = trees = bind_trees(form, inputs.data, inputs.owners, frame.shape)
        self.divisor = form.divisor
        self.tolerance = 2e-5 if form.single_precision else 1e-9
        self.tree_outputs = form.outputs.astype(np.int32)
        values = form.value.T.take(trees.source, axis=1) * trees.is_leaf
        largest = np.maximum.reduceat(np.abs(values).max(axis=0), trees.starts[:-1])
        # A bit is spared for the difference of two sums.
        bits, dtype = (30, np.int32) if form.single_precision else (51, np.int64)
        self.unit = exact_unit(1.001 * np.bincount(self.tree_outputs, largest).max(), bits)
        #: (width, nodes), in multiples of ``unit``.
        self.leaves: Ints = np.rint(values / self.unit).astype(dtype, order="C")
        self._ensemble = (trees.starts, trees.splits, trees.members, self.tree_outputs, self.leaves)
        self.mean_nodes = len(trees.splits) / len(self.tree_outputs)
        largest_tree = np.diff(trees.starts).max()
        self.fits_lanes = max(trees.state_counts.max(), largest_tree) <= scan.MOST_SCANNED_STATES

    @cached_property
    def own_sums(self) -> Floats:
        return self.sums_of_states(self.trees.states)

    def sums(self, donors: Ints) -> Floats:
        states = np.empty(donors.shape, np.int32)
        for own, given, out in zip(self.trees.states, donors, states, strict=True):
            own.take(given, out=out, mode="clip")
        return self.sums_of_states(states)

    def sums_of_states(self, states: Ints) -> Floats:
        """The sums (rows, outputs) for rows given as their states (features, rows)."""
        trees, rows = self.trees, states.shape[1]
        sums = np.zeros((rows, len(self.additive.intercept)))
        if self.fits_lanes and self.mean_nodes <= scan.MOST_SCANNED_NODES:
            run = partial(scan.scan_sums, *self._ensemble, trees.state_counts, states)
            in_blocks(lambda start, stop: run(start, stop, sums), rows, scan.BLOCK)
        else:
            follow = partial(walk.walk_sums, *self._ensemble, np.ascontiguousarray(states.T))
            in_blocks(lambda start, stop: follow(start, stop, sums), rows, scan.BLOCK, WALKED_ROWS)
        return sums

    def corners(self, boxes: Boxes) -> Floats:
        runs = boxes.patterns.shape[1]
        if self.fits_lanes and runs * self.mean_nodes < MOST_SCANNED_CORNER_NODES:
            return super().corners(boxes)
        ends = self._end_states(np.stack([boxes.lower, boxes.upper]))
        sums = np.empty((len(ends), runs, len(self.additive.intercept)))
        design = (boxes.choice.T.copy(), -boxes.patterns.astype(np.int8))
        in_blocks(
            partial(corner_sums, *self._ensemble, ends, *design, sums=sums), len(ends), 64, BOXES
        )
        return self.respond(sums)

    def cube_rises(self, ends: Ints) -> Floats:
        """(boxes, features, outputs): the mean over all of a box's corners at a feature's upper
        end, less that at its lower end. ``ends`` holds donors: (2, features, boxes)."""
        states = self._end_states(ends)
        sums = np.zeros((*states.shape[:2], len(self.additive.intercept)))
        in_blocks(partial(cube_rises, *self._ensemble, states, rises=sums), len(states), 64, BOXES)
        origin = self.respond(np.zeros_like(sums[:1, :1]))
        return self.respond(sums) - origin

    def _end_states(self, ends: Ints) -> Ints:
        """From donors (2, features, boxes) to states (boxes, features, 2)."""
        states = self.trees.states
        offsets = states.shape[1] * np.arange(len(states))[:, None]
        return np.ascontiguousarray(states.take(ends + offsets).T)

    def distinct_rows(self, position: int) -> Ints:
        rows = np.empty(self.trees.state_counts[position], np.int32)
        rows[self.trees.states[position]] = np.arange(len(self.frame))
        return rows

    def _vary(self, changes: Iterable[Change], rows: Ints) -> Iterator[Floats]:
        # An answer holds a gain for each output, and its question is held twice.
        size = self.leaves.itemsize * len(self.additive.intercept) + (4 if self.fits_lanes else 8)
        for single, run in groupby(changes, lambda change: len(change.features) == 1):
            if not single:
                yield from super()._vary(run, rows)
                continue
            questions = parallel_map(self._as_states, run)
            for batch in batched(questions, lambda each: each[1].size, MEMORY_BUDGET // size):
                yield from self._vary_each(batch, rows.astype(np.int32))

    def _as_states(self, change: Change) -> tuple[int, Ints]:
        position = self.positions[change.features[0]]
        states = self.trees.states[position].astype(np.int16 if self.fits_lanes else np.int32)
        return position, states.take(change.donors)

    def _vary_each(self, batch: list[tuple[int, Ints]], rows: Ints) -> Iterator[Floats]:
        """One pass over the trees answers all the one-feature changes of a batch."""
        positions = np.array([position for position, _ in batch], np.int32)
        order = np.argsort(positions, kind="stable")
        sizes = np.array([len(states) for _, states in batch])
        features = np.repeat(positions[order], sizes[order])
        asked = np.ascontiguousarray(np.concatenate([batch[k][1] for k in order]))
        batch.clear()
        find_gains = self._sweep if self._prefers_sweep(features, len(rows)) else self._walk
        gains = find_gains(rows, features, asked)
        del asked
        own = self.own_sums[rows]
        ends = np.cumsum(sizes[order])[np.argsort(order)]
        parts = (gains[end - size : end] for end, size in zip(ends, sizes, strict=True))
        return parallel_map(lambda part: self.respond(np.add(part, own, order="C")), parts)

    def _prefers_sweep(self, features: Ints, rows: int) -> bool:
        """Compare rough costs for one row and one tree, in cycles."""
        if not self.fits_lanes or self.trees.state_counts.sum() > MOST_SWEPT_STATES:
            return False
        steps = self.mean_nodes * len(self.leaves)
        cache_misses = 1 + self.mean_nodes / 2000
        sweeping = steps * cache_misses * (self.leaves.itemsize / 8 + 300 / rows)
        per_feature = len(features) / len(self.features)
        return bool(sweeping < np.log2(self.mean_nodes + 1) * 50 * np.sqrt(max(per_feature, 0.25)))

    def _sweep(self, rows: Ints, features: Ints, asked: Ints) -> Ints:
        trees = self.trees
        counts = np.where(np.bincount(features, None, len(self.features)), trees.state_counts, 0)
        first_jump = np.where(counts, np.cumsum(counts) - counts, -1).astype(np.int32)
        gains = np.empty((len(self.additive.intercept), *asked.shape), self.leaves.dtype)
        for output, gain in enumerate(gains):
            column = output if len(self.leaves) > 1 else 0
            adding = np.flatnonzero(self.tree_outputs == output - column)
            program = compile_jumps(
                trees.starts, trees.splits, trees.members, adding, self.leaves[column],
                trees.state_counts, first_jump,
            )  # fmt: skip
            slots = int(program[program[:, 0] != JUMP, 1].max(initial=2)) + 1
            run = partial(
                sweep, program, slots, trees.splits, trees.members, trees.state_counts,
                first_jump, trees.states, rows, features, asked, gains=gain,
            )  # fmt: skip
            in_blocks(run, len(rows), LANES)
        return gains.transpose(1, 2, 0)

    def _walk(self, rows: Ints, features: Ints, asked: Ints) -> Ints:
        trees = self.trees
        first_asked = np.searchsorted(features, np.arange(len(self.features) + 1))
        gains = np.zeros(
            (len(rows), len(features), len(self.additive.intercept)), self.leaves.dtype
        )

        def run(start: int, stop: int) -> None:
            new = asked[:, start:stop].T.astype(np.int32, order="C")
            own = trees.states[:, rows[start:stop]].T.copy()
            walk.walk_changes(*self._ensemble, own, new, first_asked, gains[start:stop])

        in_blocks(run, len(rows), 64, WALKED_QUESTIONS // len(features))
        return gains.transpose(1, 0, 2)
