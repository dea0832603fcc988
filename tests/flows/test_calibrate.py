"""`whydrift calibrate` and `whydrift history`."""

import pytest
import xgboost

from tests.support import lending
from tests.support.lending import FAULTY_FEATURE, MODEL, client
from whydrift.monitoring.snapshots import Roles, freeze_model


def freeze_anew(workspace, rows=1_500):
    return lending.freeze(workspace, rows=lending.table().validation.head(rows))


def test_a_calibration_follows_the_snapshot_while_its_versions_exist(loans, whydrift):
    for seed in (3, 4):
        lending.register(loans, lending.sound(seed))
    stored = whydrift("calibrate", MODEL, "--versions", "1-2,4", "--json")
    assert stored.json["versions"] == [1, 2, 4]
    assert "6 are better" in stored.err

    snapshot = freeze_anew(loans)
    renewed = whydrift("check", MODEL, "--json").json
    assert (renewed["status"], renewed["calibrated"]) == ("pass", True)
    assert loans.record.calibrations.current(MODEL).snapshot == snapshot.hash

    freeze_anew(loans, 1_400)
    client(loans).delete_model_version(MODEL, "4")
    fallen_back = whydrift("check", MODEL, "--version", 3, "--json").json
    assert (fallen_back["status"], fallen_back["calibrated"]) == ("fail", False)
    assert "has no version 4" in " ".join(fallen_back["notes"])


def test_approved_versions_are_the_default(loans, whydrift):
    refused = whydrift("calibrate", MODEL)
    assert refused.code == 2
    assert "--training" in refused.err
    for version in (1, 2):
        loans.record.decisions.approve(MODEL, version, "reviewed")
    assert "the approved versions 1, 2" in whydrift("calibrate", MODEL).out


def test_refits_calibrate_one_snapshot_and_say_when_they_lapse(loans, whydrift, tmp_path):
    lending.table().training.to_csv(tmp_path / "training.csv", index=False)
    refit = whydrift("calibrate", MODEL, "--training", tmp_path / "training.csv", "--refits", 4)
    assert refit.code == 0
    assert loans.record.calibrations.current(MODEL).calibration.versions == 4
    harmless = whydrift("check", MODEL, "--version", 2, "--json").json
    assert (harmless["status"], harmless["calibrated"]) == ("pass", True)

    freeze_anew(loans)
    shown = whydrift("check", MODEL, "--version", 2)
    assert "calibrated limits" not in shown.out
    assert "`whydrift calibrate` again" in " ".join(shown.out.split())


@pytest.mark.parametrize("positive", ["bad", None])
def test_a_booster_is_refitted_on_the_class_numbers_it_knows(
    workspace, whydrift, tmp_path, positive
):
    table, features = lending.table(), ["income", "credit_score"]
    words = {0: "good", 1: "bad"} if positive else {0: "no", 1: "yes"}
    model = xgboost.XGBClassifier(n_estimators=20, max_depth=2)
    model.fit(table.training[features], table.training[table.target])
    lending.register(workspace, model, features=features)
    training, validation = (
        rows.assign(defaulted=rows[table.target].map(words))
        for rows in (table.training, table.validation)
    )
    freeze_model(workspace, MODEL, validation, Roles(table.target), positive=positive)
    training.to_parquet(tmp_path / "training.parquet")
    assert whydrift("calibrate", MODEL, "--training", tmp_path / "training.parquet").code == 0
    lending.register(workspace, model, features=features)
    same = whydrift("check", MODEL, "--json").json
    assert (same["status"], same["calibrated"]) == ("pass", True)


def test_history_shows_which_feature_moved_and_when(loans, whydrift, tmp_path):
    lending.register(loans, lending.Scripted("1 / 0"))
    head = loans.record.head()
    result = whydrift("history", MODEL, "--plot", tmp_path / "history.png", "--json")
    worst = max(result.json["distances"], key=lambda row: row["distance"])
    assert (worst["version"], worst["feature"], worst["status"]) == (3, FAULTY_FEATURE, "fail")
    assert {row["status"] for row in result.json["distances"] if row["version"] == 2} == {"pass"}
    assert "Version 4 is left out" in result.err
    assert (tmp_path / "history.png").read_bytes().startswith(b"\x89PNG")
    assert f"{worst['distance']:.3f} !" in whydrift("history", MODEL).out
    assert loans.record.head() == head
