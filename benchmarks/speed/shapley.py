"""TreeSHAP beside woodelf, shap and XGBoost, and KernelSHAP beside shap's."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import shap
import xgboost
from sklearn.pipeline import Pipeline
from woodelf import WoodelfExplainer

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import shap_values

#: (table, family, rows, trees, depth). The peers take seconds for each deep tree, so few are used.
TREES = [
    ("credit", "xgboost", 10_000, 300, 6),
    ("california", "xgboost", 10_000, 300, 3),
    ("census", "xgboost", 10_000, 10, 10),
    ("electricity", "lightgbm", 10_000, 50, None),
    ("california", "forest", 10_000, 2, 12),
    ("census", "xgboost", 200, 100, 6),
]
#: The same, with the rows to explain. For so few, shap is the fastest peer.
FEW_ROWS = [
    ("electricity", "forest", 200, 20, None, 1),
    ("electricity", "forest", 200, 20, None, 20),
    ("census", "xgboost", 200, 100, 6, 1),
    ("census", "xgboost", 200, 100, 6, 20),
]
#: woodelf reads no category splits or several classes, so these are path-dependent only.
OTHER_TREES = [("bank", "xgboost", 5_000, 50, 6), ("wine", "lightgbm", 2_000, 20, None)]
#: (table, family, trees, depth). Their exact values come from TreeSHAP or from every coalition.
BLACK_BOXES = [
    ("credit", "xgboost", 300, 6),
    ("census", "lightgbm", 50, None),
    ("census", "mlp", 0, None),
    ("wide", "xgboost", 50, 4),
]
KERNEL_ROWS, KERNEL_BACKGROUND, KERNEL_COALITIONS = 10, 50, 2048


def cases(tables: Tables) -> Iterator[Case]:
    for setting in TREES:
        job = tables.job(*setting)
        model, X = _bare(job)
        yield Case(
            "Interventional TreeSHAP",
            job.setting,
            "woodelf",
            partial(shap_values, model, X),
            partial(_woodelf, model, X, X),
            _same_values,
            8 if len(X) >= 10_000 else 2,
        )
    for *setting, rows in FEW_ROWS:
        job = tables.job(*setting)
        model, X = _bare(job)
        yield Case(
            "Interventional TreeSHAP",
            f"{job.setting}; {rows} against 100",
            "shap",
            partial(shap_values, model, X[:rows], X[-100:]),
            partial(_shap, model, X[:rows], X[-100:]),
            _same_values,
            2,
        )
    for setting in TREES + OTHER_TREES:
        job = tables.job(*setting)
        yield _path_dependent(job, with_woodelf=setting in TREES)
    for table, family, trees, depth in BLACK_BOXES:
        yield _kernel(tables.job(table, family, KERNEL_ROWS + KERNEL_BACKGROUND, trees, depth))


def _bare(job: Job) -> tuple[Any, pd.DataFrame]:
    """The peers take no pipeline, so both sides get its last step.

    Values are moved off the thresholds, since woodelf sends a forest's ties the wrong way.
    """
    if not isinstance(job.model, Pipeline):
        return job.model, job.X
    return job.model[-1], pd.DataFrame(1.0001 * job.model[:-1].transform(job.X), dtype=np.float32)


def _woodelf(model: Any, X: pd.DataFrame, background: pd.DataFrame | None) -> np.ndarray:
    return WoodelfExplainer(model, background).shap_values(X, verbose=False)


def _shap(model: Any, X: pd.DataFrame, background: pd.DataFrame | None = None) -> np.ndarray:
    return shap.TreeExplainer(model, background).shap_values(X, check_additivity=False)


def _xgboost(model: Any, X: pd.DataFrame) -> np.ndarray:
    matrix = xgboost.DMatrix(X, enable_categorical=True)
    return model.get_booster().predict(matrix, pred_contribs=True)[:, :-1]


def _path_dependent(job: Job, with_woodelf: bool) -> Case:
    model, X = _bare(job)
    peers: dict[str, Callable[[pd.DataFrame], np.ndarray]] = {"shap": partial(_shap, model)}
    if isinstance(model, xgboost.XGBModel):
        peers["XGBoost"] = partial(_xgboost, model)
    if with_woodelf:
        peers["woodelf"] = partial(_woodelf, model, background=None)

    def expected_seconds(name: str) -> float:
        """woodelf's time hardly grows with the rows. The others' is a line through two points."""
        counts = [len(X)] if name == "woodelf" else [1, 100]
        seconds = []
        for count in counts:
            start = time.process_time()
            peers[name](X[:count])
            seconds.append(time.process_time() - start)
        return seconds[0] + (seconds[-1] - seconds[0]) * (len(X) - 1) / 99

    fastest = min(peers, key=expected_seconds)
    return Case(
        "Path-dependent TreeSHAP",
        job.setting,
        f"{fastest}, fastest of {len(peers)}",
        partial(shap_values, model, X, method="path_dependent"),
        partial(peers[fastest], X),
        _same_values,
        2,
    )


def _same_values(ours: Any, theirs: np.ndarray) -> None:
    theirs = np.reshape(theirs, (*ours.values.shape[:2], -1))[..., -len(ours.outputs) :]
    np.testing.assert_allclose(ours.values, theirs, atol=1e-4 * np.abs(theirs).max())


def _kernel(job: Job) -> Case:
    """Both sides see only a function. Our default call must be at least as accurate as shap."""
    rows, background = job.X[:KERNEL_ROWS], job.X[KERNEL_ROWS:]
    is_booster = not isinstance(job.model, Pipeline)
    margin = {"output_margin" if isinstance(job.model, xgboost.XGBModel) else "raw_score": True}

    def predict(data: Any) -> np.ndarray:
        if is_booster:
            return job.model.predict(np.asarray(data), **margin)
        return job.predict(pd.DataFrame(np.asarray(data), columns=job.X.columns, copy=False))

    def theirs() -> np.ndarray:
        np.random.seed(0)  # noqa: NPY002
        # By default shap zeroes all but ten features, which is slower and much less accurate.
        explainer = shap.KernelExplainer(predict, background.to_numpy())
        return explainer.shap_values(
            rows.to_numpy(), nsamples=KERNEL_COALITIONS, l1_reg=0, silent=True
        )

    @cache
    def exact() -> np.ndarray:
        if is_booster:
            return shap_values(job.model, rows, background).values
        return shap_values(predict, rows, background, method="exact").values

    def as_accurate(ours: Any, peer: np.ndarray) -> None:
        errors = [
            np.linalg.norm(np.reshape(values, exact().shape) - exact()) / np.linalg.norm(exact())
            for values in (ours.values, peer)
        ]
        print(f"Relative error: ours {errors[0]:.2%}, shap's {errors[1]:.2%}", file=sys.stderr)
        assert errors[0] <= errors[1], errors

    setting = f"{job.setting}; {KERNEL_ROWS} rows against {KERNEL_BACKGROUND}"
    ours = partial(shap_values, predict, rows, background, method="kernel")
    return Case("KernelSHAP, at no more error", setting, "shap", ours, theirs, as_accurate, 2)
