"""Which main effects of depth-2 XGBoost change sign when it is purified, on the COMPAS data."""

import numpy as np
import pandas as pd
from xgboost import XGBClassifier, XGBRegressor

from examples.published import common
from whydrift.explainers import purify

NOT_FEATURES = [
    "two_year_recid", "compas_decile", "compas_band", "screening_month", "charge_description",
]  # fmt: skip
WEIGHTS = ["empirical", "laplace", "uniform"]
TREES = {"n_estimators": 300, "max_depth": 2, "learning_rate": 0.1, "subsample": 0.8}


def correlation(one, other):
    return np.corrcoef(one, other)[0, 1] if np.ptp(one) and np.ptp(other) else np.nan


def compare(model, X):
    """For each feature, how its raw effect and those under other weights go with the pure one."""
    results = {weights: purify(model, X, weights=weights) for weights in WEIGHTS}
    for name, term in results["empirical"].main_effects.items():
        pure = term.on_rows()[:, 0]
        others = {key: results[key].main_effects[name].on_rows()[:, 0] for key in WEIGHTS[1:]}
        others["raw"] = term.raw[term.bins[0].of_row, 0]
        yield {
            "feature": name,
            "sd": pure.std(),
            **{key: correlation(pure, values) for key, values in others.items()},
            "listed": sum(name in result.sign_flips for result in results.values()),
        }


def main():
    given = common.options(__doc__, table="compas_two_year.parquet", replications=10)
    X = pd.get_dummies(given.table.drop(columns=NOT_FEATURES, errors="ignore"), dtype=float)
    for target, kind in {"two_year_recid": XGBClassifier, "compas_decile": XGBRegressor}.items():
        records = []
        for seed in range(given.replications):
            model = kind(**TREES, random_state=seed).fit(X, given.table[target])
            records += compare(model, X)
        common.save(purify(model, X).plot(), given.figures, f"compas_{target}")
        found = pd.DataFrame(records).set_index("feature")
        opposed = found[["raw", *WEIGHTS[1:]]].lt(0).groupby("feature").sum().add_prefix("against ")
        means = found.groupby("feature").agg({"sd": "mean", "raw": "mean", "listed": "sum"})
        title = (
            f"{target}, {given.replications} fits: the pure effect's sd, its correlation with the "
            "raw one,\nhow often it is listed in sign_flips, and how often it runs against another"
        )
        common.show(title, means.join(opposed).query("sd > 0"), 2)


if __name__ == "__main__":
    main()
