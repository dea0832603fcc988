"""A2D2E against ALE, DALE and PDP on Auto MPG (a forest) and on Iris (a network's log-odds)."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from examples.published import common

#: The study's settings for these tables: its cube reaches 0.001 to either side, in raw units.
BINS, DELTA = 11, 0.002
AUTO_FEATURES = ["displacement", "horsepower", "weight", "acceleration", "year"]


def auto_mpg(table, scaled=False):
    X = table[AUTO_FEATURES].astype(float)
    if scaled:
        X = (X - X.min()) / (X.max() - X.min())
    forest = RandomForestRegressor(1000, max_features=1 / 3, min_samples_split=6, random_state=0)
    return forest.fit(X, table["mpg"]), X


def iris():
    warnings.simplefilter("ignore", ConvergenceWarning)
    X, y = load_iris(return_X_y=True, as_frame=True)
    network = MLPClassifier([8], "logistic", solver="lbfgs", alpha=0.02, random_state=0)
    network.set_params(max_iter=2000).fit(X, y)

    def versicolor_against_setosa(rows):
        logs = network.predict_log_proba(rows)
        return logs[:, 1] - logs[:, 0]

    return versicolor_against_setosa, X


def compare(model, X, delta=DELTA):
    """Every method's centred curves, by feature."""
    found = common.every_method(model, X, bins=BINS, delta=delta)
    return {
        name: pd.DataFrame(
            {
                method: pd.Series(*common.on_grid(found[method][name], X[name])[::-1])
                for method in found
            }
        )
        for name in X
    }


def main():
    given = common.options(__doc__, table="auto_mpg.parquet")
    cases = {
        "auto_mpg": auto_mpg(given.table),
        "auto_mpg_scaled": (*auto_mpg(given.table, scaled=True), 0.025),
        "iris": iris(),
    }
    for title, case in cases.items():
        curves = compare(*case)
        rises = {name: each.iloc[-1] - each.iloc[0] for name, each in curves.items()}
        common.show(f"{title}: the rise over each feature's range", pd.DataFrame(rises).T, 2)
        gaps = {name: each.sub(each["ALE"], axis=0).std() for name, each in curves.items()}
        common.show(f"{title}: the RMS distance from ALE", pd.DataFrame(gaps).T.drop(columns="ALE"))
        figure = Figure((3.2 * len(curves), 3.2), layout="constrained")
        for k, (axes, name) in enumerate(zip(figure.subplots(1, len(curves)), curves, strict=True)):
            curves[name].plot(
                ax=axes, xlabel=name, legend=k == 0, style=["-", "-", ":", "-.", "--"]
            )
            reach = 1.5 * np.abs(curves[name][["PDP", "ALE"]]).max(axis=None)
            axes.set_ylim(-reach, reach)
        common.save(figure, given.figures, title)


if __name__ == "__main__":
    main()
