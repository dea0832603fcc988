"""Models as MLflow loads them, given tables as a file or a snapshot holds them."""

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from mlflow.models import infer_signature
from sklearn import ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.support.explaining import assert_own_numbers
from tests.support.models import NUMBERS, TEXT, encoded, mixed_table
from tests.support.pyfuncs import served
from whydrift.explainers import InputError, ModelError, ale, as_model, bind, permutation_importance

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, TARGETS = mixed_table(200)
X = X.assign(**{"loan grade": pd.Categorical(X["visits"] // 5 * 10)})
Y = TARGETS["binary"]
LIGHT = {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5}
#: No categories, wide numbers, another order, and a column that no model uses.
STORED = X.astype(
    {"region": "str", "shop": "str", "loan grade": int, "visits": int, "ratio": float}
).assign(note="x")
STORED = STORED.assign(region=STORED["region"].where(X["region"].notna())).iloc[:, ::-1]


def chance(model, rows=X):
    return model.predict_proba(rows)[:, 1]


def xgboost_estimator():
    model = xgb.XGBClassifier(n_estimators=4, enable_categorical=True).fit(X, Y)
    return model, "xgboost", chance(model)


def xgboost_booster():
    model, flavor, own = xgboost_estimator()
    return model.get_booster(), flavor, own


def lightgbm_estimator():
    model = lgb.LGBMClassifier(n_estimators=4, **LIGHT).fit(X, Y)
    return model, "lightgbm", chance(model)


def lightgbm_booster():
    model, flavor, own = lightgbm_estimator()
    return model.booster_, flavor, own


def catboost():
    model = cb.CatBoostClassifier(4, verbose=0, allow_writing_files=False, thread_count=1)
    return model.fit(X[NUMBERS], Y), "catboost", chance(model, X[NUMBERS])


def histogram_boosting():
    model = ensemble.HistGradientBoostingClassifier(max_iter=4).fit(X, Y)
    return model, "sklearn", chance(model)


def pipeline():
    model = encoded(ensemble.RandomForestClassifier(3, random_state=0)).fit(X, Y)
    return model, "sklearn", chance(model)


@pytest.mark.parametrize("example", [X, None], ids=["signed", "unsigned"])
@pytest.mark.parametrize(
    "make",
    [
        xgboost_estimator,
        xgboost_booster,
        lightgbm_estimator,
        lightgbm_booster,
        catboost,
        histogram_boosting,
        pipeline,
    ],
)
def test_each_flavour_gives_probabilities_by_its_fast_path(make, example):
    model, flavor, own = make()
    loaded = as_model(served(model, example, flavor))
    path = "pipeline, trees" if make is pipeline else "trees"
    predictor = assert_own_numbers(loaded, STORED, own, path)
    assert_own_numbers(loaded, STORED.convert_dtypes(dtype_backend="pyarrow"), own, path)
    assert set(predictor.features) <= set(X.columns)
    if example is not None and flavor != "catboost":
        assert loaded.features == tuple(X.columns)
        assert loaded.dtypes["ratio"] == "float32"
        assert set(loaded.levels["region"]) == {"north", "east", "south", "west"}


@pytest.mark.parametrize("marker", [None, np.nan])
def test_missing_text_is_spelled_as_the_encoder_knows_it(marker):
    def spelled(missing):
        return X.assign(**{n: X[n].astype(object).where(X[n].notna(), missing) for n in TEXT})

    model = encoded(LogisticRegression()).fit(spelled(marker), Y)
    other = spelled(np.nan if marker is None else None)
    own = chance(model, spelled(marker))
    assert np.abs(chance(model, other) - own).max() > 1e-3
    assert_own_numbers(served(model, X), other, own, "pipeline, linear")


@pytest.mark.parametrize("flavor", ["sklearn", "pyfunc"])
@pytest.mark.parametrize("example", [np.float32, np.float64, "numbered frame"])
def test_models_of_unnamed_columns(flavor, example):
    rows = X[["balance", "ratio"]].to_numpy(np.float32)
    model = LinearRegression().fit(rows, Y)
    example = pd.DataFrame(rows) if example == "numbered frame" else rows.astype(example)
    loaded = served(model.predict if flavor == "pyfunc" else model, example, flavor)
    path = "black box" if flavor == "pyfunc" else "linear"
    assert_own_numbers(loaded, rows.astype(float), model.predict(rows), path)
    with pytest.raises(InputError, match="fitted on 2"):
        bind(loaded, np.ones((5, 3)))


def test_a_signature_names_the_columns_of_a_model_fitted_on_an_array():
    table = X[["balance", "ratio"]]
    model = LinearRegression().fit(table.to_numpy(), Y)
    assert_own_numbers(served(model, table), STORED, model.predict(table.to_numpy()), "linear")


def test_the_signatures_default_parameters_choose_the_trees():
    rows = xgb.DMatrix(X[NUMBERS], TARGETS["value"])
    booster = xgb.train({}, rows, 6)
    signature = infer_signature(X[NUMBERS], params={"iteration_range": [0, 2]})
    loaded = served(booster, flavor="xgboost", signature=signature)
    assert_own_numbers(loaded, X, booster.predict(rows, iteration_range=(0, 2)), "black box")


def awkward_table():
    numbers = np.arange(60)
    return pd.DataFrame(
        {
            "count": pd.Series(numbers, dtype="Int64").mask(numbers == 7),
            "small": numbers.astype(np.int8),
            "flag": pd.Series(numbers % 2 == 0, dtype=object).where(numbers != 9, None),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "D"),
            "text": pd.Series(np.resize(["a", "b", None], 60)),
        }
    )


def awkward_score(rows):
    numbers = rows[["count", "small", "flag"]].astype("Float64").fillna(-1).sum(axis=1)
    return (numbers + rows["day"].dt.day_of_year + rows["text"].isin(["a"])).to_numpy(float)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"count": float, "small": float, "day": str, "flag": float}),
        lambda table: table.astype({"small": "category", "text": "category"}),
        lambda table: table.assign(day=table["day"].dt.date),
    ],
    ids=["as fitted", "nullable", "arrow", "as in a file", "categories", "dates"],
)
def test_a_custom_model_gets_what_its_signature_demands(convert):
    pytest.importorskip(
        "mlflow", "3.19", reason="Earlier MLflow takes no missing value for an integer"
    )
    table = awkward_table()
    loaded = served(awkward_score, table, "pyfunc")
    predictor = assert_own_numbers(loaded, convert(table), awkward_score(table), "black box")
    complete = np.tile([0, 1], (5, 1))
    np.testing.assert_array_equal(predictor.mix(complete)[:, 0], awkward_score(table[:2]))
    assert np.ptp(ale(predictor, predictor.frame)["small"].effect) == pytest.approx(59)


@pytest.mark.parametrize("values", [0.5, 2**40, "many", None])
def test_values_that_the_signature_cannot_hold_are_refused_by_name(values):
    table = awkward_table()
    with pytest.raises(InputError, match="signature has 'small' as int32"):
        bind(served(awkward_score, table, "pyfunc"), table.assign(small=values))


@pytest.mark.parametrize("labels", [(0, 1), (0.0, 1.0), (False, True), ("no", "yes")])
def test_a_custom_model_of_hard_labels_is_refused_unless_labels_are_asked_for(labels):
    y = np.array(labels)[(X["balance"] > 0) * 1]
    loaded = served(lambda rows: np.array(labels)[(rows["balance"] > 0) * 1], flavor="pyfunc")
    for explain in (ale, lambda model, rows: permutation_importance(model, rows, y)):
        with pytest.raises(ModelError, match="class labels"):
            explain(loaded, X)
    assert_own_numbers(loaded, X, X["balance"] > 0, "black box", scale="label")
