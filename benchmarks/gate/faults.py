"""Faults planted in the training rows. The snapshot stays clean, as it does in practice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.gate.tables import ENCODED, Table


class UnsuitedError(Exception):
    """The table has no feature that the fault could be planted in."""


@dataclass
class Training:
    """One version's own copy of its training rows, for a fault to spoil.

    ``ranked`` lists the features by their importance to the first good version.
    """

    table: Table
    rows: np.ndarray
    X: pd.DataFrame
    y: np.ndarray
    ranked: Sequence[str]
    rng: np.random.Generator

    def pick(self, ranks: slice, suits: Callable[[pd.Series], bool] = lambda _: True) -> str:
        """A random feature among the given ranks of those that suit the fault."""
        names = [name for name in self.ranked if name != ENCODED and suits(self.X[name])]
        if not names:
            raise UnsuitedError
        return str(self.rng.choice(names[ranks] or names))

    def some(self, share: float) -> np.ndarray:
        return self.rng.random(len(self.X)) < share


# A fault changes the training rows and returns the features that are to blame.
Fault = Callable[[Training], tuple[str, ...]]
TOP, LESSER, ANY = slice(0, 3), slice(3, 6), slice(0, 8)


def is_number(column: pd.Series) -> bool:
    return column.dtype == float


def is_varied(column: pd.Series) -> bool:
    return is_number(column) and column.nunique() > 8 and column.median() < column.quantile(0.9)


def has_levels(column: pd.Series) -> bool:
    return 1 < column.nunique() <= 25


def lost(data: Training, ranks: slice = TOP, share: float = 1.0) -> tuple[str, ...]:
    """A failed lookup fills the column with its commonest value."""
    name = data.pick(ranks)
    data.X.loc[data.some(share), name] = data.X[name].mode().iloc[0]
    return (name,)


def misjoined(data: Training, ranks: slice = TOP, share: float = 1.0) -> tuple[str, ...]:
    """A bad join hands rows the values of other rows."""
    name = data.pick(ranks)
    rows = np.flatnonzero(data.some(share))
    data.X.loc[rows, name] = data.X[name].to_numpy()[data.rng.permutation(rows)]
    return (name,)


def rescaled(data: Training, factors: Sequence[float]) -> tuple[str, ...]:
    name = data.pick(TOP, is_varied)
    data.X[name] *= data.rng.choice(factors)
    return (name,)


def mirrored(data: Training, ranks: slice = TOP) -> tuple[str, ...]:
    name = data.pick(ranks, is_number)
    low, high = data.X[name].quantile([0.02, 0.98])
    data.X[name] = low + high - data.X[name]
    return (name,)


def capped(data: Training, quantile: float) -> tuple[str, ...]:
    name = data.pick(TOP, is_varied)
    data.X[name] = data.X[name].clip(upper=data.X[name].quantile(quantile))
    return (name,)


def shifted(data: Training, spreads: float) -> tuple[str, ...]:
    """The feature is counted from another zero."""
    name = data.pick(TOP, is_varied)
    data.X[name] += spreads * np.ptp(data.X[name].quantile([0.16, 0.84])) / 2
    return (name,)


def coarsened(data: Training) -> tuple[str, ...]:
    """The feature arrives in three bands, each as its median."""
    name = data.pick(TOP, is_varied)
    bands = pd.qcut(data.X[name], 3, labels=False, duplicates="drop")
    data.X[name] = data.X[name].groupby(bands).transform("median")
    return (name,)


def recoded(data: Training) -> tuple[str, ...]:
    """A code list is off by one, so that each level takes the name of another."""
    name = data.pick(TOP, has_levels)
    levels = data.X[name].value_counts().loc[lambda count: count > 0].index.to_list()
    renamed = data.X[name].astype(object).map(dict(zip(levels, np.roll(levels, 1), strict=True)))
    data.X[name] = renamed.astype(data.X[name].dtype)
    return (name,)


def swapped(data: Training) -> tuple[str, ...]:
    """Two columns trade places."""
    first = data.pick(TOP, is_number)
    second = data.pick(ANY, lambda column: is_number(column) and column.name != first)
    data.X[[first, second]] = data.X[[second, first]].to_numpy()
    return first, second


def leaked(data: Training, share: float) -> tuple[str, ...]:
    """A feature is filled in after the outcome. It keeps its own distribution."""
    name = data.pick(slice(2, 8), is_varied)
    rows = np.flatnonzero(data.some(share) & data.X[name].notna())
    outcome = data.y[rows] + data.rng.normal(scale=0.4 * data.y.std(), size=len(rows))
    data.X.loc[rows[np.argsort(outcome)], name] = np.sort(data.X[name].to_numpy()[rows])
    return (name,)


def leaky_encoder(data: Training) -> tuple[str, ...]:
    """The target encoder sees each row's own label."""
    data.X[ENCODED] = data.table.leaky_encoding[data.rows]
    return (ENCODED,)


def _bias(data: Training, rows: np.ndarray, strength: float) -> None:
    """Move a share of the labels to the class that is rarest there, or add 1.5 sd times it."""
    if data.table.task == "regression":
        data.y[rows] += data.rng.choice([-1.5, 1.5]) * strength * data.y.std()
    else:
        rarest = np.bincount(data.y[rows], minlength=data.y.max() + 1).argmin()
        data.y[rows & data.some(strength)] = rarest


def _tail(data: Training, name: str, share: float) -> np.ndarray:
    """The end of a feature, or its level, that holds nearest to a given share of the rows."""
    column = data.X[name]
    if is_varied(column):
        options = [column <= column.quantile(share), column >= column.quantile(1 - share)]
        options = [options[at] for at in data.rng.permutation(2)]
    else:
        options = [column == level for level in column.value_counts().index[:25]]
    return min(options, key=lambda rows: round(abs(rows.mean() - share), 1)).to_numpy()


def biased_tail(data: Training, share: float, strength: float) -> tuple[str, ...]:
    name = data.pick(ANY, is_varied)
    _bias(data, _tail(data, name, share), strength)
    return (name,)


def biased_group(data: Training, strength: float) -> tuple[str, ...]:
    name = data.pick(ANY, lambda column: has_levels(column) and column.value_counts().iloc[1] > 200)
    shares = data.X[name].value_counts(normalize=True)
    _bias(data, (data.X[name] == (shares - 0.15).abs().idxmin()).to_numpy(), strength)
    return (name,)


def biased_band(data: Training, strength: float) -> tuple[str, ...]:
    name = data.pick(ANY, is_varied)
    start = data.rng.uniform(0.3, 0.7)
    rows = data.X[name].between(*data.X[name].quantile([start, start + 0.08]))
    _bias(data, rows.to_numpy(), strength)
    return (name,)


def biased_corner(data: Training, strength: float) -> tuple[str, ...]:
    """Labels are biased only where two conditions meet."""
    for _ in range(100):
        first = data.pick(ANY)
        second = data.pick(ANY, lambda column, first=first: column.name != first)
        rows = _tail(data, first, 0.3) & _tail(data, second, 0.3)
        if 0.03 < rows.mean() < 0.2:
            _bias(data, rows, strength)
            return first, second
    raise UnsuitedError


def filtered(data: Training) -> tuple[str, ...]:
    """A stray filter drops half of the high outcomes in one part of a feature."""
    name = data.pick(ANY)
    high = data.y > np.median(data.y) if data.table.task == "regression" else data.y == 1
    kept = ~(_tail(data, name, 0.25) & high & data.some(0.5))
    data.X, data.y = data.X[kept], data.y[kept]
    return (name,)


GROSS: dict[str, Fault] = {
    "feature lost": lost,
    "feature misjoined": misjoined,
    "other unit": partial(rescaled, factors=(0.01, 0.1, 12, 100)),
    "feature mirrored": mirrored,
    "levels recoded": recoded,
    "columns swapped": swapped,
    "other zero": partial(shifted, spreads=1.5),
    "label leaked": partial(leaked, share=1.0),
    "leaky target encoder": leaky_encoder,
    "tail strongly biased": partial(biased_tail, share=0.15, strength=0.6),
    "group strongly biased": partial(biased_group, strength=0.6),
}
SUBTLE: dict[str, Fault] = {
    "lesser feature lost": partial(lost, ranks=LESSER),
    "lesser feature mirrored": partial(mirrored, ranks=LESSER),
    "misjoined in 30% of rows": partial(misjoined, share=0.3),
    "scale off by a quarter": partial(rescaled, factors=(0.8, 1.25)),
    "capped at the 85th percentile": partial(capped, quantile=0.85),
    "cut into three bands": coarsened,
    "label leaked in 20% of rows": partial(leaked, share=0.2),
    "tail weakly biased": partial(biased_tail, share=0.15, strength=0.2),
    "group weakly biased": partial(biased_group, strength=0.2),
    "3% of rows biased": partial(biased_tail, share=0.03, strength=0.6),
    "inner band biased": partial(biased_band, strength=0.4),
    "interaction biased": partial(biased_corner, strength=0.4),
    "outcomes filtered": filtered,
}
FAULTS = GROSS | SUBTLE
