"""Purification beside interpret's, under empirical weights.

interpret purifies one table at a time and cannot read trees. So it is handed the stored tables and
their weights ready-made, while our time includes reading the model and counting the rows.
Both sides purify every slice, so ours runs with ``pool=False``.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from interpret.utils import purify as purify_table

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import purify
from whydrift.explainers.purification.grids import count_rows

#: (table, family, rows, trees, depth)
SETTINGS = [
    ("california", "xgboost", 10_000, 300, 2),
    ("credit", "xgboost", 10_000, 300, 2),
    ("california", "xgboost", 10_000, 300, 3),
    ("credit", "xgboost", 10_000, 300, 3),
    ("bank", "lightgbm", 10_000, 100, 3),
    ("electricity", "hist", 10_000, 100, 4),
    ("census", "xgboost", 100_000, 300, 2),
]


def cases(tables: Tables) -> Iterator[Case]:
    for setting in SETTINGS:
        job = tables.job(*setting)
        yield _case(job.setting, job.model, job)
    for table in ("california", "bank"):
        job = tables.job(table, "linear")
        kind = ExplainableBoostingClassifier if job.classes else ExplainableBoostingRegressor
        quick = {"max_rounds": 30, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0}
        model = kind(interactions=20, outer_bags=1, n_jobs=1, **quick).fit(job.X, job.y)
        yield _case(job.setting.replace("linear", "EBM with 20 pairs"), model, job)


def _case(setting: str, model: Any, job: Job) -> Case:
    terms = purify(model, job.X, pool=False).terms
    handed = {}
    for term in terms:
        key, grid = term.table.key, term.table.grid
        scores = term.stored.on(grid)[..., 0]
        if scores.any():
            counts = count_rows(key, grid, term.source.states)
            handed[term.features] = np.array(scores), counts.reshape(scores.shape)
    return Case(
        "Purification",
        setting,
        "interpret",
        lambda: purify(model, job.X, pool=False),
        lambda: {features: purify_table(*table)[0] for features, table in handed.items()},
        lambda ours, theirs: _agree(ours, theirs, handed),
        2,
        enough=0.1,
    )


def _agree(ours: Any, theirs: Any, handed: Any) -> None:
    """Terms of the highest order receive nothing, so they can be compared one by one.

    interpret now and then stops before a table is pure. Ours must be pure all the same.
    """
    size, highest = np.sqrt(ours.variance[0]), max(map(len, theirs))
    compared = []
    for features in (features for features in theirs if len(features) == highest):
        pure, counts = ours.interactions[features].table.values[..., 0], handed[features][1]
        assert _largest_slice_mean(pure, counts) < 1e-9 * size, features
        compared.append(_largest_slice_mean(theirs[features], counts) < 1e-11 * size)
        if compared[-1]:
            assert np.abs(pure - theirs[features])[counts > 0].max() < 1e-7 * size, features
    assert any(compared), "no table could be compared"


def _largest_slice_mean(table: np.ndarray, counts: np.ndarray) -> float:
    sums = ((table * counts).sum(k) / np.maximum(counts.sum(k), 1) for k in range(table.ndim))
    return max(np.abs(means).max() for means in sums)
