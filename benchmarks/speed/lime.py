"""LIME's default call, stability included, beside one run of the lime package."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import lime

#: (table, family, trees, depth, explained rows, whether only a function is shown to us)
SETTINGS = [
    ("credit", "xgboost", 300, 6, 20, False),
    ("credit", "xgboost", 300, 6, 20, True),
    ("credit", "xgboost", 300, 6, 1, False),
    ("credit", "xgboost", 300, 6, 1, True),
    ("wide", "xgboost", 50, 4, 20, False),
    ("bank", "lightgbm", 100, None, 20, False),
    ("bank", "mlp", 0, None, 20, True),
    ("wine", "linear", 0, None, 20, False),
    ("electricity", "forest", 50, None, 20, False),
    ("electricity", "forest", 50, None, 1, False),
]


def cases(tables: Tables) -> Iterator[Case]:
    for table, family, trees, depth, rows, hidden in SETTINGS:
        yield _case(tables.job(table, family, 10_000, trees, depth), rows, hidden)


def _case(job: Job, rows: int, hidden: bool) -> Case:
    # The lime package wants categories as codes.
    levels = {name: job.X[name].dtype for name in job.X.select_dtypes("category")}
    coded = job.X.assign(**{name: job.X[name].cat.codes for name in levels}).to_numpy(float)
    categorical = [job.X.columns.get_loc(name) for name in levels]
    labels = [1] if job.classes == 2 else list(range(job.classes))

    def predict(data: np.ndarray) -> np.ndarray:
        frame = pd.DataFrame(data, columns=job.X.columns)
        for name, dtype in levels.items():
            frame[name] = pd.Categorical.from_codes(frame[name].astype(int), dtype=dtype)
        return job.model.predict_proba(frame)

    def theirs(observed: bool = False) -> np.ndarray:
        explainer = LimeTabularExplainer(coded, categorical_features=categorical, random_state=0)
        if observed:
            _draw_observed_values(explainer.discretizer, coded)
        weights = np.zeros((rows, coded.shape[1], len(labels)))
        for row in range(rows):
            found = explainer.explain_instance(coded[row], predict, labels).local_exp
            for output, label in enumerate(labels):
                for feature, weight in found[label]:
                    weights[row, feature, output] = weight
        return weights

    def alike(ours: Any, _: np.ndarray) -> None:
        correlation = np.corrcoef(ours.weights.ravel(), theirs(observed=True).ravel())[0, 1]
        assert correlation > 0.9, correlation

    model = job.model.predict_proba if hidden else job.model
    return Case(
        "LIME, black box" if hidden else "LIME",
        f"{job.setting}; {rows} explained",
        "lime",
        lambda: lime(model, job.X, range(rows)),
        theirs,
        alike,
        2,
    )


def _draw_observed_values(discretizer: Any, table: np.ndarray) -> None:
    """For the check alone, make lime fill a bin as we do.

    Its own normal curves give whole-number columns values that never occur, such as 0.99999 or,
    in a bin with one value, 0. Trees answer those differently.
    """
    bins, rng = discretizer.discretize(table), np.random.default_rng(0)

    def values(feature: int, drawn: np.ndarray) -> np.ndarray:
        filled = np.empty(len(drawn))
        for each in np.unique(drawn):
            pool = table[bins[:, feature] == each, feature]
            filled[drawn == each] = rng.choice(pool, (drawn == each).sum())
        return filled

    discretizer.get_undiscretize_values = values
