"""Ranges and levels of a column, in which the gate looks for local change."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from whydrift.explainers.arrays import Bools, Floats
from whydrift.explainers.effects.axes import numbers_of
from whydrift.monitoring.gate.words import number

TAILS = (0.25, 0.5, 0.1, 0.35, 0.15, 0.05, 0.025)
BROAD_TAILS = TAILS[:3]
MAX_LEVELS = 30
BROAD_LEVELS = 6


@dataclass(frozen=True, eq=False)
class Condition:
    """Some of the rows. ``text`` follows "is", and only a broad one is paired with others."""

    text: str
    rows: Bools
    broad: bool = False


def conditions(column: pd.Series, min_rows: int) -> list[Condition]:
    """The distinct conditions on a column that hold, and fail, for enough rows."""
    found = [Condition("missing", column.isna().to_numpy(), broad=True)]
    values = numbers_of(column)
    found += _levels(column) if values is None else _ranges(column, values)
    distinct: dict[bytes, Condition] = {}
    for condition in found:
        if min_rows <= condition.rows.sum() <= len(column) - min_rows:
            distinct.setdefault(np.packbits(condition.rows).tobytes(), condition)
    return list({condition.text: condition for condition in distinct.values()}.values())


def _levels(column: pd.Series) -> Iterator[Condition]:
    codes, levels = pd.factorize(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    commonest = sorted(range(len(levels)), key=lambda at: (-counts[at], str(levels[at])))
    for rank, code in enumerate(commonest[:MAX_LEVELS]):
        yield Condition(str(levels[code]), codes == code, broad=rank < BROAD_LEVELS)
    yield Condition("one of the rare levels", np.isin(codes, commonest[MAX_LEVELS:]))


def _ranges(column: pd.Series, values: Floats) -> Iterator[Condition]:
    present = ~np.isnan(values)
    levels, first, counts = np.unique(values[present], return_index=True, return_counts=True)
    if not len(levels):
        return
    originals = column.array[np.flatnonzero(present)[first]]
    reached = np.cumsum(counts) / counts.sum()

    def between(low: int, high: int, broad: bool = False) -> Condition:
        start, end = number(originals[low]), number(originals[high])
        if low == high:
            text = start
        elif low == 0:
            text = f"at most {end}"
        else:
            text = f"at least {start}" if high == len(levels) - 1 else f"between {start} and {end}"
        return Condition(text, (values >= levels[low]) & (values <= levels[high]), broad)

    def cut(share: float) -> int:
        """The level that ends nearest to a share of the rows, leaving one above it."""
        return int(np.abs(reached[:-1] - share).argmin())

    if len(levels) > 1:
        for share in TAILS:
            yield between(0, cut(share), share in BROAD_TAILS)
            yield between(cut(1 - share) + 1, len(levels) - 1, share in BROAD_TAILS)
        cuts = sorted({cut(share / 20) for share in range(1, 20)})
        for step in (2, 4):
            for offset in (0, step // 2):
                for low, high in pairwise(cuts[offset::step]):
                    yield between(low + 1, high)
    if len(levels) <= MAX_LEVELS:
        yield from (between(at, at) for at in range(len(levels)))
