"""Each method's numbers are pinned, so that an upgrade of whydrift never looks like drift.

The table and the models are written out here, since fitting differs between CPUs and library
versions. After a change that is meant to move numbers, raise METHOD_VERSION and run

    python -m tests.explainers.test_golden --regenerate
"""

import json
import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

from whydrift import explainers as ex
from whydrift.monitoring.gate.settings import METHOD_VERSION

GOLDEN = Path(__file__).with_name("golden.json")
#: Far above the rounding that differs between CPUs, and far below any change of method.
TOLERANCE = {"rtol": 1e-6, "atol": 1e-8}


def spread(step, period):
    """A synthetic column in [0, 1), from whole numbers alone."""
    return np.arange(240) ** 2 % 251 * step % period / period


X = pd.DataFrame(
    {
        "income": np.where(spread(7, 31) < 0.1, np.nan, 4 * spread(37, 256)),
        "debt": 2 * spread(37, 256) + spread(59, 127),
        "visits": (5 * spread(11, 61)).astype(np.int64),
        "region": pd.Categorical.from_codes((3 * spread(13, 47)).astype(int), ["a", "b", "c"]),
    }
)
NUMBERS = X[["debt", "visits"]]


def smooth(rows):
    income, in_b = rows["income"].fillna(1.0), rows["region"] == "b"
    return (income * rows["debt"] ** 2 / 8 - rows["visits"] * (1 + in_b) / 2).to_numpy()


def slopes(rows):
    income = rows["income"].fillna(1.0)
    return rows.assign(income=rows["debt"] ** 2 / 8, debt=income * rows["debt"] / 4)


def chance(rows):
    return expit(smooth(rows))


Y = smooth(X) + spread(17, 101) - 0.5
LATE = (spread(17, 101) < chance(X)).astype(int)

#: Two trees of three splits. Type 10 sends missing values left, 8 right; 1 is a category split.
TREES = """tree
version=v4
num_class=1
num_tree_per_iteration=1
label_index=0
max_feature_idx=3
objective=binary sigmoid:1
feature_names=income debt visits region
feature_infos=[0:4] [0:3] [0:4] -1:0:1:2

Tree=0
num_leaves=4
num_cat=0
split_feature=0 1 2
threshold=1.75 1.125 2.5
decision_type=10 8 8
left_child=1 -1 -3
right_child=2 -2 -4
leaf_value=-1 0.25 1.5 -0.5
leaf_count=40 10 30 20
internal_count=100 50 50
shrinkage=1

Tree=1
num_leaves=4
num_cat=1
split_feature=3 1 0
threshold=0 2.25 3.125
decision_type=1 8 8
left_child=1 -1 -3
right_child=2 -2 -4
leaf_value=-0.75 0.5 0.125 1
leaf_count=25 10 45 20
internal_count=100 35 65
cat_boundaries=0 1
cat_threshold=2
shrinkage=1

end of trees

pandas_categorical:[["a", "b", "c"]]
"""


def trees():
    return lgb.Booster(model_str=TREES)


def linear():
    model = LinearRegression()
    model.coef_, model.intercept_, model.n_features_in_ = np.array([1.5, -0.25]), 2.0, 2
    return model


def importance(model, y, **options):
    return ex.permutation_importance(model, X, y, repeats=3, **options).raw


def banded(result):
    return result.to_frame()[["effect", "lower", "upper"]]


def shap(model, table=X, **options):
    found = ex.shap_values(model, table, rows=[0, 5, 77], **options)
    return np.append(found.values, found.base_values)


def wide():
    """Enough features that KernelSHAP has to sample its coalitions."""
    table = pd.DataFrame({f"x{k}": spread(3 + 2 * k, 67) for k in range(12)})
    return lambda rows: np.sin(rows.sum(axis=1)) * rows["x0"], table


METHODS = {
    "importance of values": lambda: importance(smooth, Y),
    "importance of classes": lambda: importance(trees(), LATE),
    "importance as a ratio": lambda: importance(chance, LATE, metric="neg_log_loss", form="ratio"),
    "grouped importance": lambda: importance(smooth, Y, groups="auto"),
    "conditional importance": lambda: importance(smooth, Y, method="conditional"),
    "knockoff importance": lambda: importance(smooth, Y, method="knockoff"),
    "ale": lambda: banded(ex.ale(smooth, X, bins=4)),
    "ale of trees": lambda: banded(ex.ale(trees(), X, bins=4)),
    "a2d2e": lambda: banded(ex.a2d2e(chance, X, bins=4)),
    "a2d2e in windows": lambda: banded(ex.a2d2e(chance, X, bins=4, mode="window")),
    "a2d2e as published": lambda: banded(ex.a2d2e(chance, X, bins=4, mode="paper", delta=0.1)),
    "a2d2e of trees": lambda: banded(ex.a2d2e(trees(), X, bins=4, exact=True, scale="margin")),
    "dale": lambda: banded(ex.dale(smooth, X, slopes, bins=4)),
    "partial dependence": lambda: banded(ex.partial_dependence(trees(), X, grid=4)),
    "ice": lambda: ex.partial_dependence(chance, X, grid=4, ice=True).ice["debt"][:3],
    "ale_2d": lambda: ex.ale_2d(chance, X, [("income", "visits")], bins=3).to_frame()["effect"],
    "tree shap": lambda: shap(trees()),
    "path-dependent shap": lambda: shap(trees(), method="path_dependent"),
    "linear shap": lambda: shap(linear(), NUMBERS),
    "exact shap": lambda: shap(chance, method="exact"),
    "kernel shap": lambda: shap(*wide(), background=4, method="kernel", samples=1200),
    "lime": lambda: ex.lime(chance, X, [0, 5], samples=400).to_frame()[["weight", "std", "r2"]],
    "purification": lambda: ex.purify(trees(), X).to_frame().sort_values("term")["variance"],
}


def measured(name):
    return np.ravel(METHODS[name]()).astype(float)


@pytest.mark.parametrize("name", METHODS)
def test_the_numbers_are_those_of_this_method_version(name):
    golden = json.loads(GOLDEN.read_text())
    assert golden["method_version"] == METHOD_VERSION, __doc__
    assert np.ptp(golden[name]) > 0
    np.testing.assert_allclose(measured(name), golden[name], err_msg=__doc__, **TOLERANCE)


def regenerate():
    old = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    new = {name: [float(f"{value:.10g}") for value in measured(name)] for name in METHODS}
    moved = [
        name
        for name in new.keys() & old.keys()
        if len(new[name]) != len(old[name]) or not np.allclose(new[name], old[name], **TOLERANCE)
    ]
    if moved and old["method_version"] == METHOD_VERSION:
        sys.exit(f"The numbers of {', '.join(sorted(moved))} moved. Raise METHOD_VERSION first.")
    entries = {"method_version": METHOD_VERSION, **new}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    regenerate() if sys.argv[1:] == ["--regenerate"] else sys.exit(__doc__)
