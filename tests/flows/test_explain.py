"""`whydrift explain`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from tests.support import lending
from tests.support.lending import MODEL
from whydrift.monitoring.checking.explaining import OF_A_VERSION

FEW = ("--set", "max_rows=400")


def tables(result):
    explanations = result.json["explanations"]
    for path in (path for found in explanations.values() for path in found["plots"]):
        assert Path(path).read_bytes().startswith(b"\x89PNG")
    return {name: pd.DataFrame(found["table"]) for name, found in explanations.items()}


def test_every_method_runs_and_agrees_with_the_check(loans, whydrift):
    head = loans.record.head()
    found = tables(whydrift("explain", MODEL, "--version", 1, "--method", "all", *FEW, "--json"))
    assert (list(found), loans.record.head()) == (list(OF_A_VERSION), head)
    assert found["shap"].set_index("feature")["mean_absolute"].idxmax() == "credit_score"

    entry = whydrift("check", MODEL, "--version", 1, *FEW, "--json").json["entry"]
    profile = loans.profiles.load(loans.record.verdicts.load(entry).evidence.profiles["candidate"])
    checked = profile.importance_frame().set_index("feature")["mean"]
    assert dict(found["importance"][["feature", "mean"]].to_numpy()) == pytest.approx(dict(checked))


def test_a_rows_shares_add_up_to_the_models_own_prediction(loans, whydrift, tmp_path):
    result = whydrift("explain", MODEL, "--version", 2, "--row", 1700, "--out", tmp_path, "--json")
    found, about = tables(result), result.json["explanations"]
    row = lending.table().validation[lending.table().features].iloc[[1700]]
    margin = about["shap"]["base_value"] + found["shap"]["value"].sum()
    assert margin == pytest.approx(lending.sound(2).decision_function(row)[0])
    assert about["lime"]["prediction"] == pytest.approx(lending.sound(2).predict_proba(row)[0, 1])
    assert {path.name for path in tmp_path.iterdir()} == {"shap.png", "lime.png"}

    shown = whydrift("explain", MODEL, "--version", 2, "--row", 1700, "--method", "shap").out
    assert ["purpose", row["purpose"].item()] in [line.split()[:2] for line in shown.splitlines()]


def test_classes_are_named_in_the_tables(workspace, whydrift):
    table, features = lending.table(), ["income", "credit_score"]

    def graded(rows):
        grades = np.array(["poor", "fair", "good"])[np.digitize(rows["credit_score"], [650, 720])]
        return rows.assign(defaulted=grades)

    model = RandomForestClassifier(10, max_depth=3, random_state=0)
    model.fit(table.training[features], graded(table.training)[table.target])
    lending.register(workspace, model, features=features)
    lending.freeze(workspace, rows=graded(table.validation))
    whole = whydrift("explain", MODEL, "--feature", "credit_score", *FEW)
    assert (whole.code, "Output" in whole.out) == (0, True)
    own = model.predict(table.validation[features].head(1))[0]
    assert f"of class {own} gets" in whydrift("explain", MODEL, "--row", 0).out


def test_a_method_that_does_not_apply_is_an_error_only_if_it_was_named(
    loans, whydrift, monkeypatch
):
    lending.register(loans, lending.Scripted("pass"))
    assert whydrift("explain", MODEL, "--method", "ale,purify", *FEW).code == 2
    for name in set(OF_A_VERSION) - {"ale", "purify"}:
        monkeypatch.delitem(OF_A_VERSION, name)
    result = whydrift("explain", MODEL, "--method", "all", *FEW, "--json").json
    assert (list(result["explanations"]), list(result["skipped"])) == (["ale"], ["purify"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--row", "-1"], "has the rows 0 to"),
        (["--row", "1000000"], "has the rows 0 to"),
        (["--method", "lime"], "With --row there are: shap, lime"),
        (["--row", "0", "--method", "ale"], "Choose shap, lime or all"),
        (["--feature", "age"], "has no feature 'age'"),
        (["--method", "ale_2d", "--feature", "income"], "at least twice"),
    ],
)
def test_bad_use_is_explained(loans, whydrift, options, said):
    result = whydrift("explain", MODEL, *options)
    assert result.code == 2
    assert said in result.err
