"""2D ALE beside PyALE's, with ten bins."""

from collections.abc import Iterator
from itertools import combinations
from types import SimpleNamespace
from typing import Any

import numpy as np
from PyALE._src.ALE_2D import aleplot_2D_continuous

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import ale_2d

BINS = 10
#: (table, family, rows, trees, depth), and how many pairs
SETTINGS = [
    (("credit", "xgboost", 10_000, 300, 6), 1),
    (("credit", "xgboost", 10_000, 300, 6), 5),
    (("credit", "xgboost", 100_000, 300, 6), 1),
    (("california", "xgboost", 10_000, 300, 6), 5),
    (("credit", "xgboost", 500, 300, 6), 5),
    (("electricity", "lightgbm", 10_000, 300, None), 1),
    (("flights", "hist", 10_000, 100, None), 5),
    (("electricity", "forest", 5_000, 50, None), 5),
    (("flights", "linear", 10_000, 0, None), 5),
    (("credit", "mlp", 10_000, 0, None), 5),
]


def cases(tables: Tables) -> Iterator[Case]:
    for setting, count in SETTINGS:
        yield _case(tables.job(*setting), count)


def _case(job: Job, count: int) -> Case:
    # PyALE takes numbers without gaps. Its centring differs from ours where there is a spike.
    numbers = job.X.select_dtypes("number").dropna(axis=1)
    commonest = numbers.apply(lambda column: column.value_counts(normalize=True).max())
    pairs = list(combinations(commonest[commonest < 1 / BINS].nsmallest(4).index, 2))[:count]
    model = SimpleNamespace(predict=job.predict)
    return Case(
        f"2D ALE, {len(pairs)} pair{'s' * (len(pairs) > 1)}",
        job.setting,
        "PyALE",
        lambda: ale_2d(job.model, job.X, pairs, bins=BINS),
        lambda: [aleplot_2D_continuous(job.X, model, list(pair), BINS) for pair in pairs],
        lambda ours, theirs: _agree(ours, theirs, job),
        3,
    )


def _agree(ours: Any, theirs: Any, job: Job) -> None:
    """Equal to rounding, unless PyALE's quantiles are a row off, or a cell is empty: among
    equally near cells it borrows from any one, and we from all."""
    size = job.predict(job.X).std()
    for surface, grid in zip(ours.surfaces.values(), theirs, strict=True):
        effect, other = surface.effect[..., 0], grid.to_numpy()
        gap = np.sqrt((surface.weight * (effect - other) ** 2).sum())
        edges = zip(surface.values, grid.axes, strict=True)
        exact = all(np.array_equal(*pair) for pair in edges) and not surface.empty.any()
        assert gap <= 1e-5 * size + (0 if exact else 0.25 * surface.rms), (gap, surface.rms)
