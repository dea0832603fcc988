"""What the published cases share: their options, the methods that they compare, and the score."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from whydrift.explainers import a2d2e, ale, dale, partial_dependence

GRID_POINTS = 100
DERIVATIVE_STEP = 1e-4


def options(description, *, table=None, replications=None):
    """Read the command line. With ``table``, that file of ``--data`` is read into ``.table``."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--figures", type=Path, help="a folder to draw into")
    if table:
        parser.add_argument("--data", type=Path, required=True, help=f"a folder with {table}")
    if replications:
        parser.add_argument("--replications", type=int, default=replications)
    given = parser.parse_args()
    if table:
        if not (given.data / table).is_file():
            parser.error(f"{given.data} has no {table}; examples/README.md says what it must hold")
        given.table = pd.read_parquet(given.data / table)
    return given


def show(title, table, digits=3):
    print(f"\n{title}\n{table.round(digits).to_string()}")


def save(figure, folder, name):
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(folder / f"{name}.png", dpi=110)


def correlated_inputs(rows, features, spread, rng):
    """Uniform on [0, 1]; with a ``spread``, each other feature is the first plus that noise."""
    X = rng.uniform(size=(rows, features))
    if spread:
        X[:, 1:] = np.clip(X[:, :1] + rng.normal(0, spread, (rows, features - 1)), 0, 1)
    return pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(features)])


def numerical_gradient(predict):
    """Central differences, which is how the A2D2E study gives DALE its derivatives."""

    def gradient(X):
        steps = DERIVATIVE_STEP * np.eye(X.shape[1])
        rises = [predict(X + step) - predict(X - step) for step in steps]
        return np.column_stack(rises) / (2 * DERIVATIVE_STEP)

    return gradient


def every_method(model, X, *, bins=40, delta=0.025):
    """Each method's curves. All but the cell mode, which is our default, are as published."""
    predict = getattr(model, "predict", model)
    return {
        "PDP": partial_dependence(model, X, grid=bins + 1),
        "ALE": ale(model, X, bins=bins),
        "DALE": dale(model, X, numerical_gradient(predict), bins=bins),
        "A2D2E paper": a2d2e(model, X, bins=bins, mode="paper", delta=delta),
        "A2D2E cell": a2d2e(model, X, bins=bins),
    }


def on_grid(curve, column):
    """An even grid over a feature's range, and the curve on it, centred."""
    grid = np.linspace(column.min(), column.max(), GRID_POINTS)
    effect = np.interp(grid, curve.values, curve.effect[:, 0])
    return grid, effect - effect.mean()


def overall_error(effects, X, components):
    """ORMSE: the mean over features of the RMS distance from the true, centred component."""
    errors = []
    for name, component in zip(X, components, strict=True):
        grid, effect = on_grid(effects[name], X[name])
        errors.append(np.std(effect - component(grid)))
    return np.mean(errors)


def noisy_sum(X, components, noise, rng):
    """The components added up, with noise of ``noise`` times their standard deviation."""
    clean = sum(component(X[name]) for name, component in zip(X, components, strict=True))
    return clean + rng.normal(0, noise * clean.std(), len(X))
