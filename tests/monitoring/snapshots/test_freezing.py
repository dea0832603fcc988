import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from xgboost import XGBClassifier

from tests.support.applicants import FEATURES, applicants, fit_pipeline
from whydrift.explainers import as_model
from whydrift.explainers.errors import InputError, ModelError
from whydrift.monitoring.snapshots import (
    Roles,
    SnapshotError,
    SnapshotStore,
    freeze_table,
    read_window,
    table_hash,
)
from whydrift.monitoring.snapshots.overlap import find_overlap
from whydrift.monitoring.snapshots.suite import build_suite, validate

TABLE, TRAINING = applicants(), applicants(600, seed=1)
MODEL = as_model(fit_pipeline(TRAINING))
ROLES = Roles("outcome", segments=("region",), time="opened")


def freeze(table=TABLE, roles=ROLES, **choices):
    return freeze_table(table, [MODEL], roles, **choices)


@pytest.fixture(scope="module")
def snapshot():
    return freeze().snapshot


def test_it_keeps_what_has_a_role_and_drops_identifiers(snapshot):
    assert list(snapshot.frame) == [*sorted(FEATURES), "opened", "outcome"]
    assert (snapshot.metric, snapshot.positive) == ("roc_auc", "paid")


def test_a_csv_file_gives_the_same_hash_and_predictions(snapshot, tmp_path):
    TABLE[TABLE.columns[::-1]].to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    again = freeze(tmp_path / "t.csv").snapshot
    assert again.hash == snapshot.hash
    np.testing.assert_array_equal(MODEL.predict(again.X), MODEL.predict(TABLE))


def test_the_hash_is_pinned():
    # Every stored snapshot is verified against it, so no release may compute another.
    frame = pd.DataFrame(
        {
            "number": [0.1, None],
            "whole": [1, 2],
            "text": ["가", None],
            "flag": pd.array([True, None]),
            "day": pd.to_datetime(["2024-01-01", None]),
        }
    )
    assert table_hash(frame) == "5f6277fc67c594ae29d4138ed39dd00c2294442e344514e362c2422efd27b099"


@pytest.mark.parametrize("column", [*FEATURES, "opened", "outcome"])
def test_any_cell_changes_the_hash(snapshot, column):
    changed = snapshot.frame.copy()
    cells = changed[column].dropna()
    changed.loc[150, column] = cells[cells != cells[150]].iloc[0]
    assert table_hash(changed) != table_hash(snapshot.frame)


def test_scoring_is_part_of_the_snapshot(snapshot):
    with pytest.raises(SnapshotError, match="positive class was 'paid', and is now 'late'"):
        freeze(previous=snapshot, positive="late")
    other = freeze(previous=snapshot, metric="accuracy", accept_changes=True)
    assert other.snapshot.hash != snapshot.hash
    assert other.changes == ("the metric was 'roc_auc', and is now 'accuracy'",)


def test_another_sample_meets_the_suite(snapshot):
    for seed in (2, 3, 4):
        assert validate(applicants(200, seed), snapshot.suite).broken == ()


def test_each_break_is_named_once_and_without_values(snapshot):
    broken = TABLE.head(100).assign(
        income=TABLE["income"] / 1000,
        age=TABLE["age"] * 365,
        region=TABLE["region"].replace("EU", "secret"),
        branch=TABLE["branch"].where(TABLE.index % 2 == 0),
        insured="secret",
    )
    share = (broken["region"] == "secret").sum()
    assert validate(broken, snapshot.suite).broken == (
        "the table has 100 rows, under half as many as before",
        "age: 100% of the values lie far outside the earlier range",
        "branch: 50% of the values are missing, many more than before",
        "income: the median now lies below 95% of the earlier values",
        "insured: held numbers, and now holds text",
        f"region: {share}% of the values are categories that did not occur before",
    )


@pytest.mark.parametrize(
    ("table", "choices", "cause"),
    [
        (TABLE.head(0), {}, "no rows"),
        (TABLE.drop(columns="outcome"), {}, "no column 'outcome'"),
        (TABLE.drop(columns="age"), {}, "no column 'age'"),
        (TABLE.assign(outcome="paid"), {}, "single class"),
        (TABLE.assign(outcome=None), {}, "no labels"),
        (TABLE.replace("late", "lost"), {}, "'outcome', row .* none of the model's classes"),
        (TABLE.assign(region="Europe"), {}, "knows none of the values"),
        (TABLE, {"positive": "lost"}, "class .lost."),
        (TABLE, {"metric": "best"}, "best"),
        (TABLE, {"roles": Roles("age")}, "as an input"),
        (TABLE, {"roles": Roles("outcome", weight="income")}, "row 1 .* not a usable weight"),
    ],
)
def test_a_table_that_no_check_could_use_is_refused(table, choices, cause):
    with pytest.raises(InputError, match=cause):
        freeze(table, **choices)


def test_a_model_that_refuses_the_table_points_at_the_likely_columns():
    with pytest.raises(ModelError, match="infinite values in 'income'"):
        freeze(TABLE.assign(income=TABLE["income"].fillna(np.inf)))


def test_a_category_that_the_model_never_saw_is_kept_and_counted():
    frozen = freeze(TABLE.assign(region=TABLE["region"].mask(TABLE.index < 3, "eu")))
    assert list(frozen.snapshot.frame["region"][:3]) == ["eu"] * 3
    assert [note[:27] for note in frozen.notes] == ["In 3 of the rows, 'region' "]


def test_great_expectations_takes_any_name_and_level_literally():
    levels = ["$PARAMETER", "${HOME}", "2024-01-01", "007", "7", "1e3", "True", "", "서울"]
    frame = pd.DataFrame(dict.fromkeys(["", "a.b", "column", "0", "$x"], levels * 30))
    suite = json.loads(json.dumps(build_suite(frame, Roles("column"))))
    assert validate(frame, suite).broken == ()
    renamed = frame.assign(**{"a.b": frame["a.b"].replace({"7": "7.0", "True": "true"})})
    assert validate(renamed, suite).broken == (
        "a.b: 22% of the values are categories that did not occur before",
    )


def test_an_expectation_that_cannot_be_evaluated_never_passes():
    bounds = {"column": "region", "min_value": 0, "max_value": 1}
    suite = [{"type": "expect_column_values_to_be_between", "kwargs": bounds}]
    assert "could not be evaluated" in validate(TABLE, suite).broken[0]


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "neg_log_loss", "r2"])
def test_rows_without_a_label_are_kept_and_counted(metric):
    table, model = TABLE, MODEL
    if metric == "r2":
        table = TABLE.assign(outcome=TABLE["age"] / 3)
        model = as_model(LinearRegression().fit(table[["age"]], table["outcome"]))
    table = table.assign(outcome=table["outcome"].mask(table.index < 7))
    frozen = freeze_table(table, [model], ROLES, metric=metric)
    assert (frozen.snapshot.rows, frozen.details()["unlabelled"]) == (300, 7)


def test_a_model_without_names_keeps_the_order_of_the_file():
    table = TABLE[["insured", "age"]].assign(y=TABLE["age"] * 2.5)
    model = as_model(LinearRegression().fit(table.to_numpy(float)[:, :2], table["y"]))
    frozen = freeze_table(table, [model], Roles("y")).snapshot
    np.testing.assert_allclose(model.predict(frozen.X)[:, 0], table["y"])


def test_a_boosters_categories_survive_csv_and_storage(tmp_path):
    table = TABLE.assign(decade=(TABLE["age"] // 10).astype("Int64").mask(TABLE.index < 5))
    inputs = table[["branch"]].astype("category")
    inputs["decade"] = pd.Categorical(table["decade"].astype(float), categories=range(1, 8))
    booster = XGBClassifier(n_estimators=5, enable_categorical=True)
    model = as_model(booster.fit(inputs, table["outcome"] == "paid"))
    table.to_csv(tmp_path / "t.csv")
    frozen = freeze_table(tmp_path / "t.csv", [model], Roles("outcome")).snapshot
    store = SnapshotStore(tmp_path)
    store.save(frozen)
    loaded = store.load(frozen.hash)
    pd.testing.assert_frame_equal(loaded.frame, frozen.frame)
    np.testing.assert_allclose(model.predict(loaded.X)[:, 0], booster.predict_proba(inputs)[:, 1])


def test_a_window_takes_the_snapshots_names_and_types(snapshot, tmp_path):
    fresh = TABLE.drop(columns="outcome").astype({"branch": int}).rename(columns=str.title)
    fresh.to_csv(tmp_path / "fresh.csv")
    pd.testing.assert_frame_equal(read_window(tmp_path / "fresh.csv", snapshot), snapshot.X)


def test_training_rows_in_the_table_are_counted(snapshot):
    assert freeze(previous=snapshot, training=TRAINING).overlap.status == "independent"
    leaky = freeze(previous=snapshot, training=pd.concat([TRAINING, TABLE.iloc[1:16]])).overlap
    assert (leaky.status, leaky.rows) == ("overlapping", 15)


@pytest.mark.parametrize(
    ("rows", "leaked", "status"),
    [(2000, 200, "overlapping"), (200, 2, "inconclusive"), (200, 0, "independent")],
)
def test_oversampled_training_rows_hide_no_leak(rows, leaked, status):
    table = pd.DataFrame({"x": np.arange(rows + 5000.0)})
    training = pd.concat([table[rows - leaked :], table[-500:]])
    assert find_overlap(table[:rows], training).status == status


@pytest.mark.parametrize(("levels", "status"), [(150, "independent"), (10, "inconclusive")])
def test_rows_that_are_equal_by_chance_are_no_overlap(levels, status):
    rows = pd.DataFrame(np.random.default_rng(0).integers(levels, size=(3000, 2)))
    overlap = find_overlap(rows[:1000], rows[1000:])
    assert overlap.status == status
    assert overlap.rows == pytest.approx(1000 * (1 - (1 - levels**-2) ** 2000), rel=0.25)
