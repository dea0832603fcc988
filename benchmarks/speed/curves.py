"""ALE and A2D2E beside effector's ALE, and PDP with ICE beside scikit-learn's, for all features."""

from collections.abc import Iterator
from typing import Any

import effector
import numpy as np
import pandas as pd
from sklearn import inspection

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import a2d2e, ale, partial_dependence

BINS = 20
#: (table, family, rows, trees, depth). effector takes numbers alone, and one output.
SETTINGS = [
    ("credit", "xgboost", 10_000, 300, 6),
    ("california", "xgboost", 10_000, 300, 6),
    ("census", "xgboost", 10_000, 300, 6),
    ("electricity", "xgboost", 10_000, 300, 6),
    ("california", "lightgbm", 10_000, 300, None),
    ("california", "forest", 10_000, 300, 12),
    ("credit", "xgboost", 500, 300, 6),
]


def cases(tables: Tables) -> Iterator[Case]:
    for setting in SETTINGS:
        job = tables.job(*setting)
        large = len(job.X) > 500
        yield _against_effector("ALE", ale, job, 3 if large else 1)
        yield _against_effector("A2D2E", a2d2e, job, 2 if large else 1)
        yield _dependence(job, 10 if large else 1)


def _against_effector(name: str, method: Any, job: Job, target: float) -> Case:
    def predict(rows: np.ndarray) -> np.ndarray:
        framed = pd.DataFrame(rows, columns=job.X.columns, copy=False)
        return job.predict(framed if hasattr(job.model, "steps") else rows)

    def theirs() -> Any:
        peer = effector.ALE(job.X.to_numpy(), predict, nof_instances="all")
        peer.fit("all", binning_method=effector.axis_partitioning.Fixed(BINS, 0))
        return peer

    def agree(ours: Any, _: Any) -> None:
        # effector's bins are of equal width, so its local effects are taken again on our edges.
        rows = job.X.to_numpy()
        spread = predict(rows).std()
        for position, curve in enumerate(ours.curves.values()):
            if curve.kind == "numeric":
                expected = _their_curve(rows, predict, position, curve.values, method is ale)
                gap = curve.effect[:, 0] - curve.effect[0, 0] - expected
                # A2D2E has ALE's target, but equals it only where nothing interacts.
                limit = 1e-4 * spread if method is ale else 0.05 * (np.ptp(expected) + spread)
                assert np.sqrt(np.cov(gap, aweights=curve.weight, ddof=0)) < limit, curve.feature

    return Case(
        name, job.setting, "effector's ALE", lambda: method(job.model, job.X), theirs, agree, target
    )


def _their_curve(
    rows: np.ndarray, predict: Any, position: int, edges: np.ndarray, closed_right: bool
) -> np.ndarray:
    side = "left" if closed_right else "right"
    bins = np.clip(edges.searchsorted(rows[:, position], side) - 1, 0, len(edges) - 2)
    centred = rows.copy()
    centred[:, position] = (edges[bins] + edges[bins + 1]) / 2  # which settles ties at an edge
    slopes = effector.utils.compute_local_effects(centred, predict, edges.copy(), position)
    means = np.bincount(bins, slopes, len(edges) - 1) / np.bincount(
        bins, None, len(edges) - 1
    ).clip(1)
    return np.append(0, np.cumsum(means * (edges[1] - edges[0])))


def _dependence(job: Job, target: float) -> Case:
    grids = partial_dependence(job.model, job.X, grid=BINS).curves

    def theirs() -> dict[str, Any]:
        return {
            name: inspection.partial_dependence(
                job.model, job.X, [name], custom_values={name: curve.values}, kind="both"
            )
            for name, curve in grids.items()
        }

    def agree(ours: Any, theirs: dict[str, Any]) -> None:
        for name, result in theirs.items():
            np.testing.assert_allclose(ours.ice[name][..., 0], result["individual"][0], atol=1e-4)

    def ours() -> Any:
        return partial_dependence(job.model, job.X, grid=BINS, ice=True)

    return Case("PDP and ICE", job.setting, "scikit-learn", ours, theirs, agree, target)
