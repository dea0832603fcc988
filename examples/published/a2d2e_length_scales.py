"""A2D2E against ALE, DALE and PDP as a Gaussian process goes from spiky to smooth (synthetic)."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from examples.published import common

LENGTH_SCALES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.9]
COMPONENTS = [lambda x: np.exp(-100 * (x - 0.5) ** 2), lambda x: x, np.zeros_like]
ROWS, SPREAD, NOISE_VARIANCE = 200, 0.05, 0.3


def compare(replications, length_scales=LENGTH_SCALES):
    """Each method's mean error at each length scale, beside that of a flat line."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    records = []
    for length, seed in product(length_scales, range(replications)):
        rng = np.random.default_rng(seed)
        X = common.correlated_inputs(ROWS, len(COMPONENTS), SPREAD, rng)
        y = common.noisy_sum(X, COMPONENTS, NOISE_VARIANCE**0.5, rng)
        kernel = RBF(length, "fixed") + WhiteKernel(0.1, (1e-5, 10))
        process = GaussianProcessRegressor(kernel, normalize_y=True)
        found = common.every_method(make_pipeline(StandardScaler(), process).fit(X, y), X)
        errors = {name: common.overall_error(each, X, COMPONENTS) for name, each in found.items()}
        flat = np.mean([part(np.linspace(0, 1, common.GRID_POINTS)).std() for part in COMPONENTS])
        records.append({"length scale": length, **errors, "flat line": flat})
    return pd.DataFrame(records).groupby("length scale").mean()


def main():
    given = common.options(__doc__, replications=10)
    errors = compare(given.replications)
    common.show("Mean ORMSE; lower is better", errors)
    figure, styles = Figure(layout="constrained"), ["o-", "s-", "^-", "D-", "v-", ":"]
    errors.plot(ax=figure.subplots(), loglog=True, ylabel="ORMSE", style=styles)
    common.save(figure, given.figures, "length_scales")


if __name__ == "__main__":
    main()
