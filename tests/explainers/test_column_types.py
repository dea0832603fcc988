"""A column of any type gives the results of the plain numbers or text that it stands for."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from whydrift import explainers

ROWS = 48
PLACES = pd.Series(np.random.default_rng(0).permutation(ROWS)).mask(np.arange(ROWS) == 3)
DATES = pd.Timestamp("2020-01-01") + pd.to_timedelta(PLACES, "D")
LISTS = pd.Series([[k % 3, 1] for k in range(ROWS)])
TEXT = pd.Series(list("abc") * (ROWS // 3))

#: Each column, and a plain one with the same order and ties.
COLUMNS = {
    "zoned": (DATES.dt.tz_localize("UTC"), PLACES),
    "period": (DATES.dt.to_period("D"), PLACES),
    "arrow date": (DATES.astype("date32[pyarrow]"), PLACES),
    "arrow time": (DATES.dt.tz_localize("UTC").astype("timestamp[us, UTC][pyarrow]"), PLACES),
    "arrow duration": ((DATES - DATES.min()).astype("duration[us][pyarrow]"), PLACES),
    "interval": (pd.Series(pd.interval_range(0, 3).take(np.arange(ROWS) % 3)), TEXT),
    "list": (LISTS, TEXT),
    "array": (LISTS.map(np.array), TEXT),
    "arrow list": (LISTS.astype(pd.ArrowDtype(pa.list_(pa.int64()))), TEXT),
}
METHODS = {
    "ale": ("effect", explainers.ale),
    "window": ("effect", partial(explainers.a2d2e, mode="window")),
    "pdp": ("effect", explainers.partial_dependence),
    "2D": ("strength", partial(explainers.ale_2d, bins=2)),
    "lime": ("weight", partial(explainers.lime, rows=[0], samples=200)),
    "shap": ("value", partial(explainers.shap_values, background=5)),
    "knockoff": (
        "mean",
        partial(explainers.permutation_importance, y=np.arange(ROWS), method="knockoff"),
    ),
}


def results(column, plain):
    X = pd.DataFrame({"a": np.linspace(1, 2, ROWS), "b": column})
    worth = dict(zip(map(str, column), plain.rank().fillna(-5), strict=True))

    def model(rows):
        return rows["a"] * [worth[str(value)] for value in rows["b"]]

    return {name: call(model, X).to_frame()[field] for name, (field, call) in METHODS.items()}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_method_takes_the_column(kind):
    column, plain = COLUMNS[kind]
    found = results(column, plain)
    for name, expected in results(plain, plain).items():
        assert expected.any(), name
        np.testing.assert_allclose(found[name], expected, atol=1e-6, err_msg=name)
