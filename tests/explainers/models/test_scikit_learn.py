"""scikit-learn's estimators, wrappers and transformers, and classes that follow its conventions."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from sklearn import compose, ensemble, impute, linear_model, model_selection, multiclass, svm
from sklearn import feature_selection as selection
from sklearn import preprocessing as steps
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.utils import all_estimators

from tests.support.explaining import assert_own_numbers
from tests.support.models import ALL, COMPLETE, NUMBERS, TEXT, encoded, mixed_table
from whydrift.explainers import ModelError, ale, as_model, bind
from whydrift.explainers.predictors import pipeline

pytestmark = pytest.mark.filterwarnings("ignore")

X, TARGETS = mixed_table(150)
PLAIN = X[COMPLETE].astype(float).abs()
LOGISTIC = linear_model.LogisticRegression
#: These need other estimators or other kinds of input; the wrappers have tests of their own.
SPECIAL = (
    "ClassifierChain",
    "RegressorChain",
    "CCA",
    "Dummy",
    "Isotonic",
    "MultiTask",
    "PLSCanonical",
    "Radius",
    "SelfTraining",
)
QUICK = {"n_estimators": 3, "max_iter": 20, "cv": 2, "Cs": 2, "random_state": 0}
OWN_OPTIONS = {
    "OrthogonalMatchingPursuitCV": {"max_iter": 3},
    "TheilSenRegressor": {"max_subpopulation": 50},
}


def own_numbers(model, rows):
    methods = ("predict_proba", "decision_function", "predict")
    own = next(getattr(model, name) for name in methods if hasattr(model, name))(rows)
    return own[:, 1] if len(getattr(model, "classes_", ())) == 2 and own.ndim == 2 else own


def catalogue():
    for kind, targets in [("regressor", ["count"]), ("classifier", ["binary", "classes"])]:
        for name, make in all_estimators(kind):
            try:
                model = make()
            except TypeError:
                continue
            quick = {key: QUICK[key] for key in QUICK.keys() & model.get_params().keys()}
            model.set_params(**quick | OWN_OPTIONS.get(name, {}))
            for target in () if name.startswith(SPECIAL) else targets:
                yield pytest.param(model, target, id=f"{name}-{target}")


@pytest.mark.parametrize(("model", "target"), list(catalogue()))
def test_every_regressor_and_classifier_gives_its_own_numbers(model, target):
    model = clone(model).fit(PLAIN, TARGETS[target] + 1)
    predictor = bind(model, PLAIN)
    assert predictor.path in ("trees", "linear", "combined, linear", "black box")
    name = type(model).__name__
    if name.endswith(("Ridge", "Lasso")) and name != "KernelRidge":
        assert predictor.path == "linear"
    own = own_numbers(model, PLAIN).reshape(len(X), -1)
    np.testing.assert_allclose(predictor.predictions, own, atol=1e-8 * np.abs(own).max())


def forest():
    return ensemble.RandomForestClassifier(3, max_depth=4, random_state=0)


@pytest.mark.parametrize(
    ("model", "target", "path"),
    [
        (linear_model.SGDClassifier(loss="log_loss", alpha=1), "classes", "linear"),
        (linear_model.SGDClassifier(loss="modified_huber", alpha=1), "binary", "black box"),
        (linear_model.TweedieRegressor(power=1.5), "count", "linear"),
        (svm.SVC(kernel="linear"), "binary", "linear"),
        (svm.SVC(kernel="linear"), "classes", "black box"),
        (ensemble.GradientBoostingRegressor(n_estimators=3, loss="quantile"), "value", "trees"),
        (ensemble.GradientBoostingRegressor(n_estimators=3, init="zero"), "value", "trees"),
        (ensemble.GradientBoostingClassifier(n_estimators=3, init=forest()), "binary", "black box"),
        (ensemble.HistGradientBoostingRegressor("quantile", quantile=0.9), "value", "trees"),
        (ensemble.IsolationForest(n_estimators=3), "value", "black box"),
        (linear_model.SGDOneClassSVM(random_state=0), "value", "linear"),
        (model_selection.GridSearchCV(forest(), {"max_depth": [2, 3]}, cv=2), "binary", "trees"),
        (model_selection.FixedThresholdClassifier(forest(), threshold=0.2), "binary", "trees"),
        (model_selection.TunedThresholdClassifierCV(LOGISTIC(), cv=2), "binary", "linear"),
        (FrozenEstimator(forest().fit(PLAIN, TARGETS["binary"])), "binary", "trees"),
        (multiclass.OneVsRestClassifier(LOGISTIC()), "classes", "black box"),
        (multiclass.OneVsOneClassifier(LOGISTIC()), "classes", "black box"),
        (selection.RFE(linear_model.Ridge()), "value", "black box"),
        (GaussianMixture(3, random_state=0), "value", "black box"),
        (Pipeline([("none", "passthrough"), ("last", forest())]), "binary", "pipeline, trees"),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else value,
)
def test_options_and_wrappers(model, target, path):
    model = clone(model).fit(PLAIN, TARGETS[target])
    assert_own_numbers(model, PLAIN.iloc[:, ::-1], own_numbers(model, PLAIN), path)


@pytest.mark.parametrize(
    "model",
    [
        forest(),
        MLPClassifier([3], max_iter=3, random_state=0),
        MultiOutputClassifier(LOGISTIC()),
        ClassifierChain(LOGISTIC()),
        make_pipeline(steps.StandardScaler(), multiclass.OneVsRestClassifier(LOGISTIC())),
    ],
)
def test_two_labels_are_not_taken_for_two_classes(model):
    own = model.fit(PLAIN, np.column_stack([TARGETS["binary"], X["owner"]])).predict_proba(PLAIN)
    own = np.column_stack([each[:, 1] for each in own]) if isinstance(own, list) else own
    predictor = bind(model, PLAIN)
    assert predictor.model.scale == "probability"
    np.testing.assert_allclose(predictor.predictions, own)


class Rule(ClassifierMixin, BaseEstimator):
    def fit(self, rows, y):
        return self

    def predict(self, rows):
        return np.where(rows["visits"] > 9, 1, 0)


@pytest.mark.parametrize(
    "model",
    [
        ensemble.VotingClassifier([("a", LOGISTIC()), ("b", forest())]),
        multiclass.OutputCodeClassifier(LOGISTIC(), random_state=0),
        svm.SVC(decision_function_shape="ovo"),
        KMeans(3, random_state=0),
        Rule(),
    ],
)
def test_hard_labels_are_explained_only_when_asked_for(model):
    labels = model.fit(PLAIN, TARGETS["classes"]).predict(PLAIN)
    with pytest.raises(ModelError, match="scale='label'"):
        ale(model, PLAIN)
    predictor = bind(model, PLAIN, scale="label")
    expected = labels.astype(str)[:, None] == np.array(predictor.outputs)
    np.testing.assert_array_equal(predictor.predictions, expected)


def by_kind(numbers, text, **options):
    return compose.make_column_transformer((numbers, NUMBERS), (text, TEXT), **options)


FILL = impute.SimpleImputer()
TRANSFORMERS = {
    "rare levels": by_kind(FILL, steps.OneHotEncoder(max_categories=4, drop="first")),
    "target": by_kind(FILL, steps.TargetEncoder()),
    "ordinal": by_kind("drop", steps.OrdinalEncoder(encoded_missing_value=-1)),
    "bins": by_kind(make_pipeline(FILL, steps.KBinsDiscretizer(4)), "drop"),
    "bin numbers": by_kind(make_pipeline(FILL, steps.KBinsDiscretizer(encode="ordinal")), "drop"),
    "splines": by_kind(make_pipeline(FILL, steps.SplineTransformer(include_bias=False)), "drop"),
    "union": by_kind(
        make_union(
            impute.MissingIndicator(),
            make_pipeline(FILL, steps.PowerTransformer(), selection.SelectKBest(k=3)),
            make_pipeline(FILL, steps.FunctionTransformer(np.arctan), steps.Binarizer()),
        ),
        "drop",
    ),
    "ways to select": compose.make_column_transformer(
        (FILL, slice("income", "visits")),
        (steps.RobustScaler(), compose.make_column_selector(dtype_include="float32")),
        (steps.MinMaxScaler(), [-5]),
        (steps.OneHotEncoder(), np.isin(ALL, TEXT)),
        (steps.PolynomialFeatures(), []),
        remainder="passthrough",
    ),
}


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_each_output_column_is_traced_to_its_feature(name):
    model = make_pipeline(clone(TRANSFORMERS[name]), LOGISTIC()).fit(X, TARGETS["classes"])
    assert_own_numbers(model, X, model.predict_proba(X), "pipeline, linear")


def test_a_column_that_the_imputer_drops_does_not_shift_the_others():
    table = PLAIN.assign(visits=np.nan)
    model = make_pipeline(impute.SimpleImputer(add_indicator=True), forest())
    model.fit(table, TARGETS["binary"])
    assert_own_numbers(model, table, own_numbers(model, table), "pipeline, trees")


def test_thousands_of_levels_stay_sparse_and_a_dense_giant_is_done_in_batches(monkeypatch):
    table, targets = mixed_table(2500)
    table["shop"] = [f"s{k % 2000}" for k in range(len(table))]
    monkeypatch.setattr(pipeline, "MOST_TRANSFORMED_CELLS", 10**6)
    for last, path in [(xgb.XGBRegressor(n_estimators=3), "trees"), (svm.LinearSVR(), "linear")]:
        model = encoded(last).fit(table, targets["value"])
        assert_own_numbers(model, table, model.predict(table), f"pipeline, {path}")
    dense = encoded(linear_model.SGDRegressor(max_iter=1), sparse_threshold=0)
    assert bind(dense.fit(table, targets["value"]), table).path == "black box"


def test_a_sparse_step_that_mixes_columns_gets_whole_rows():
    model = encoded(make_pipeline(PCA(3, random_state=0), LOGISTIC())).fit(X, TARGETS["binary"])
    assert_own_numbers(model, X, own_numbers(model, X), "pipeline, black box")


def test_a_booster_keeps_its_margin_inside_a_pipeline():
    model = encoded(xgb.XGBClassifier(n_estimators=3)).fit(X, TARGETS["classes"])
    own = model.predict(X, output_margin=True)
    assert_own_numbers(model, X, own, "pipeline, trees", scale="margin")


def test_a_model_tells_the_levels_of_columns_that_reach_an_encoder_unchanged():
    table = X.assign(visits=(X["visits"] % 2).where(X["owner"]))
    head = compose.make_column_transformer(
        (
            make_pipeline(
                impute.SimpleImputer(strategy="median", add_indicator=True), steps.OneHotEncoder()
            ),
            ["visits"],
        ),
        (make_pipeline(steps.Binarizer(), steps.OneHotEncoder()), ["balance"]),
        (steps.OrdinalEncoder(), ["region"]),
    )
    model = make_pipeline(head, forest()).fit(table, TARGETS["binary"])
    levels = {"visits": (0, 1), "region": ("east", "north", "south", "west")}
    assert as_model(model).levels == levels


def passing_categories(last):
    head = by_kind(steps.StandardScaler(), "passthrough").set_output(transform="pandas")
    return make_pipeline(head, last)


@pytest.mark.parametrize(
    "booster",
    [
        xgb.XGBClassifier(n_estimators=3, enable_categorical=True),
        lgb.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1, min_data_per_group=2),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
    ],
)
@pytest.mark.parametrize(
    ("wrap", "path"),
    [
        (passing_categories, "pipeline, trees"),
        (make_pipeline, "pipeline, trees"),
        (lambda inner: CalibratedClassifierCV(inner, cv=2), "combined, trees"),
        (lambda inner: ensemble.VotingClassifier([("a", inner)], voting="soft"), "combined, trees"),
        (lambda inner: ensemble.StackingClassifier([("a", inner)], cv=2), "black box"),
    ],
)
def test_a_wrapped_booster_gets_its_categories_from_text(booster, wrap, path):
    model = wrap(clone(booster)).fit(X, TARGETS["binary"])
    text = X.astype(dict.fromkeys(TEXT, object))
    predictor = assert_own_numbers(model, text, own_numbers(model, X), path)
    assert set(predictor.model.levels["region"]) == {"north", "east", "south", "west"}
