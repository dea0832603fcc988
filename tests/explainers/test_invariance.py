"""What must never change a result."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from xgboost import XGBClassifier

from whydrift import explainers
from whydrift.explainers import a2d2e, ale, partial_dependence, permutation_importance

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(700, 6)), columns=list("fedcba"))
X["kind"] = pd.Categorical(rng.choice(list("wxyz"), 700))
X.loc[::9, "c"] = np.nan
Y = (X["a"] * X["b"] + X["d"] + (X["kind"] == "w") > 0).to_numpy()

METHODS = {
    "importance": partial(permutation_importance, y=Y),
    "conditional": partial(permutation_importance, y=Y, method="conditional"),
    "knockoff": partial(permutation_importance, y=Y, method="knockoff"),
    "ale": ale,
    "a2d2e": a2d2e,
    "window": partial(a2d2e, mode="window"),
    "pdp": partial_dependence,
}


def function(rows):
    odds = rows["a"] * rows["b"] * rows["e"] + rows["c"].fillna(2) + (rows["kind"] == "w")
    return 1 / (1 + np.exp(-odds))


@pytest.fixture(scope="module", params=["trees", "function"])
def model(request):
    if request.param == "function":
        return function
    return XGBClassifier(n_estimators=10, enable_categorical=True).fit(X, Y)


def table(result):
    return result.to_frame().sort_values("feature", kind="stable", ignore_index=True)


@pytest.mark.parametrize("method", METHODS)
def test_column_order_index_and_threads_change_nothing(model, method, monkeypatch):
    given = X.copy()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    expected = table(METHODS[method](model, given))
    pd.testing.assert_frame_equal(given, X)

    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    rearranged = X.iloc[:, ::-1].set_axis(np.arange(len(X))[::-1] // 2)
    found = table(METHODS[method](model, rearranged))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_kernels_are_cached_where_the_install_is_read_only(tmp_path):
    package = tmp_path / "installed" / "explainers"
    package.mkdir(parents=True)
    for name in ("arrays.py", "errors.py", "parallel.py", "seeding.py"):
        shutil.copy(Path(explainers.__file__).with_name(name), package)
    (package / "__pycache__").touch()  # Unlike a permission, this stops root too.
    script = (
        "from explainers import seeding; seeding.integers(9, 1, 0);"
        "print(sum(seeding._drawn.stats.cache_hits.values()))"
    )
    env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    env |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run = partial(subprocess.check_output, cwd=package.parent, env=env, text=True)
    assert [run([sys.executable, "-c", script]) for _ in range(2)] == ["0\n", "1\n"]
