"""Calibrated, voting and target-transforming models take their members' fast paths."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from tests.support.explaining import assert_same_answers
from tests.support.methods import EXPLAINERS, assert_explained_as
from tests.support.models import COMPLETE, encoded, mixed_table
from whydrift.explainers import bind

X, TARGETS = mixed_table(200)
BOOSTER = xgb.XGBClassifier(n_estimators=3, max_depth=3, enable_categorical=True)
FOREST = RandomForestClassifier(3, max_depth=3, random_state=0)
LIGHT = lgb.LGBMRegressor(n_estimators=3, verbose=-1, n_jobs=1)
FITTED = encoded(LogisticRegression()).fit(X, TARGETS["binary"])
VOTERS = [("a", FOREST), ("b", "drop"), ("c", LogisticRegression())]
BOTH = "pipeline, trees and pipeline, linear"


@pytest.mark.parametrize(
    ("model", "target", "path"),
    [
        (CalibratedClassifierCV(BOOSTER, cv=2), "binary", "trees"),
        (CalibratedClassifierCV(BOOSTER, cv=2, ensemble=False), "classes", "trees"),
        (CalibratedClassifierCV(FrozenEstimator(FITTED)), "binary", "pipeline, linear"),
        (encoded(CalibratedClassifierCV(FOREST, method="isotonic")), "binary", "pipeline, trees"),
        (encoded(VotingClassifier(VOTERS, voting="soft", weights=[3, 9, 1])), "classes", BOTH),
        (VotingRegressor([("a", encoded(LIGHT)), ("b", encoded(Ridge()))]), "value", BOTH),
        (TransformedTargetRegressor(LIGHT, func=np.log1p, inverse_func=np.expm1), "count", "trees"),
        (TransformedTargetRegressor(LIGHT, transformer=StandardScaler()), "value", "trees"),
    ],
)
def test_a_committee_answers_as_the_model_does(model, target, path):
    model.fit(X, TARGETS[target])
    predictor = bind(model, X, positive=0 if target == "binary" else None)
    assert predictor.path == f"combined, {path}"
    assert assert_same_answers(predictor) > 0


def test_every_method_agrees_with_the_models_own_predictions():
    table, y = X[COMPLETE], TARGETS["binary"]
    model = CalibratedClassifierCV(FOREST, cv=2).fit(table, y)
    assert bind(model, table).path == "combined, trees"
    for name in EXPLAINERS:
        assert_explained_as(name, model, table, y, model.predict_proba, trees=False)


def test_a_member_without_a_fast_path_leaves_a_black_box():
    model = VotingClassifier([("a", FOREST), ("b", GaussianNB())], voting="soft")
    assert bind(model.fit(X[COMPLETE], TARGETS["binary"]), X).path == "black box"
