"""A2D2E against ALE, DALE and PDP, on synthetic additive functions of correlated inputs."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from examples.published import common
from whydrift.explainers import ale


def centred(*components):
    """Components that are defined on [-1, 1], for inputs on [0, 1]."""
    return [lambda x, component=component: component(2 * x - 1) for component in components]


#: The study's first four functions, each with the neighbours that it tuned for it.
FUNCTIONS = [
    ([lambda x: x, np.square, np.zeros_like], 13),
    (centred(np.sin, np.square), 18),
    (
        centred(
            lambda u: np.sin(10 * u),
            np.sin,
            lambda u: u**3 - u,
            lambda u: 1 / (1 + np.exp(-10 * u)),
        ),
        5,
    ),
    (
        centred(
            lambda u: np.maximum(u, 0) ** 2,
            lambda u: np.sign(u) * np.sqrt(np.abs(u)),
            lambda u: np.sin(np.pi * u / 2),
            lambda u: u * np.log1p(np.abs(u)),
        ),
        13,
    ),
]
DEPENDENCE = {"none": None, "low": 0.1, "high": 0.05}
NOISE = 0.1


def models(neighbours, seed):
    network = MLPRegressor(
        hidden_layer_sizes=(32, 32), solver="lbfgs", alpha=0.1, random_state=seed
    )
    nearest = KNeighborsRegressor(neighbours, weights="distance")
    return {
        "KNN": make_pipeline(StandardScaler(), nearest),
        "MLP": make_pipeline(StandardScaler(), network),
        "XGBoost": XGBRegressor(n_estimators=150, max_depth=4, learning_rate=0.08),
    }


def compare(replications, functions=FUNCTIONS):
    """Each method's error, for every model, dependence, function and replication."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    records = []
    for (components, neighbours), dependence, seed in product(
        functions, DEPENDENCE, range(replications)
    ):
        rng = np.random.default_rng(seed)
        shape = 100 * len(components), len(components), DEPENDENCE[dependence], rng
        X, fresh = common.correlated_inputs(*shape), common.correlated_inputs(*shape)
        y = common.noisy_sum(X, components, NOISE, rng)
        fitted = {name: (model.fit(X, y), X) for name, model in models(neighbours, seed).items()}
        fitted["KNN, fresh rows"] = fitted["KNN"][0], fresh
        for name, (model, rows) in fitted.items():
            found = common.every_method(model, rows) | {"ALE, 10 bins": ale(model, rows, bins=10)}
            errors = {key: common.overall_error(found[key], rows, components) for key in found}
            records.append({"model": name, "dependence": dependence, **errors})
    return pd.DataFrame(records)


def main():
    given = common.options(__doc__, replications=5)
    errors = compare(given.replications).set_index(["model", "dependence"])
    groups = {"level": ["model", "dependence"], "sort": False}
    means = errors.groupby(**groups).mean().sort_index(level=0, sort_remaining=False)
    common.show("Mean ORMSE; lower is better", means)
    ratios = np.log(errors["A2D2E paper"] / errors["ALE"]).groupby(**groups)
    paired = pd.DataFrame({"ratio": np.exp(ratios.mean()), "standard error": ratios.sem()})
    common.show("A2D2E paper over ALE, on the same fits", paired.loc[means.index], 2)


if __name__ == "__main__":
    main()
