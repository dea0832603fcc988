"""`whydrift check`, on real MLflow, Great Expectations and SQLite."""

import hashlib
import io
from pathlib import Path

import lightgbm
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.support import lending
from tests.support.lending import FAULTY_FEATURE, MODEL, client, runs
from whydrift.monitoring import Settings
from whydrift.monitoring.checking import check_version, recording, replay
from whydrift.monitoring.record import HEAD_TAG


def files_of(workspace, version):
    location = client(workspace).get_model_version_download_uri(MODEL, str(version))
    return Path(location.removeprefix("file://"))


def test_a_retrain_passes_and_a_fault_is_blocked_with_its_cause(loans, whydrift, loaded):
    passed = whydrift("check", MODEL, "--version", 2, "--json")
    assert (passed.code, passed.json["status"], passed.json["baseline"]) == (0, "pass", 1)

    blocked = whydrift("check", MODEL, "--json")
    assert (blocked.code, blocked.json["status"], blocked.json["version"]) == (1, "fail", 3)
    assert blocked.json["findings"][0]["feature"] == FAULTY_FEATURE
    assert [(alert.version, alert.feature) for alert in loans.record.alerts.open()] == [
        (3, FAULTY_FEATURE)
    ]
    assert loaded == [f"loans version {number}" for number in (1, 2, 3)]
    tags = [version.tags.get("whydrift.status") for version in loans.registry.versions(MODEL)]
    assert tags == [None, "pass", "fail"]


def test_the_mlflow_run_holds_the_evidence_and_no_rows(loans, whydrift):
    result = whydrift("check", MODEL, "--json").json
    (run,) = runs(loans)
    assert (run.info.run_id, run.info.status) == (result["run_id"], "FINISHED")
    assert run.data.tags["whydrift.snapshot"] == loans.record.snapshots.current(MODEL).snapshot
    assert run.data.tags[HEAD_TAG] == str(loans.record.head())
    assert run.data.params["repeats"] == "5"
    assert run.data.metrics["score"] < run.data.metrics["baseline_score"]
    (linked,) = client(loans).get_run(run.info.run_id).inputs.model_inputs
    assert loans.registry.resolve(MODEL, 3).source == f"models:/{linked.model_id}"

    recorded = loans.record.verdicts.load(result["entry"]).evidence.run_artifacts
    files = {path: loans.runs.read(run.info.run_id, path) for path in recorded}
    assert {path: hashlib.sha256(data).hexdigest() for path, data in files.items()} == recorded
    assert files["curves.png"].startswith(b"\x89PNG")
    assert files["importance.png"].startswith(b"\x89PNG")
    importance = pd.read_json(io.BytesIO(files["importance.json"]), orient="split")
    assert importance.groupby("role")["feature"].agg(set).to_dict() == {
        role: set(lending.table().features) for role in ("baseline", "candidate")
    }
    curves = pd.read_json(io.BytesIO(files["curves.json"]), orient="split")
    assert set(curves["method"]) == {"ale", "a2d2e"}
    assert len(curves) < len(lending.table().validation) / 2


def test_a_repeated_check_records_once_and_says_the_same(loans, whydrift, loaded):
    first = whydrift("check", MODEL, "--json")
    head = loans.record.head()
    loaded.clear()
    again = whydrift("check", MODEL, "--json")
    assert again.code == first.code
    assert again.json == first.json | {"new": False, "alert": None}
    assert (loans.record.head(), len(runs(loans)), loaded) == (head, 1, [])

    shown = whydrift("check", MODEL)
    assert shown.out.startswith("FAIL loans version 3 is blocked against version 1")
    assert first.json["findings"][0]["message"][:40] in shown.out
    assert "the lowest registered version" in shown.out


def test_a_check_that_loses_a_race_withdraws_its_run(loans, whydrift, monkeypatch):
    record, rivals = recording._record, []

    def after_a_rival(*arguments):
        monkeypatch.setattr(recording, "_record", record)
        rivals.append(check_version(loans, loans.registry.resolve(MODEL), Settings()).to_dict())
        return record(*arguments)

    monkeypatch.setattr(recording, "_record", after_a_rival)
    result = whydrift("check", MODEL, "--json")
    assert (result.code, result.json["run_id"]) == (1, rivals[0]["run_id"])
    assert [run.info.run_id for run in runs(loans)] == [rivals[0]["run_id"]]
    assert len(loans.record.verdicts.history()) == len(loans.record.alerts.history()) == 1


def test_the_next_check_finishes_one_that_died_after_recording(loans, whydrift, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(recording, "_publish", lambda *_: 1 / 0)
        assert whydrift("check", MODEL).code == 2
    assert [run.info.status for run in runs(loans)] == ["RUNNING"]
    assert whydrift("check", MODEL).code == 1
    assert [run.info.status for run in runs(loans)] == ["FINISHED"]
    assert loans.registry.resolve(MODEL).tags["whydrift.status"] == "fail"


def test_the_baseline_is_pinned_once_and_moves_only_by_approval(loans, whydrift):
    def baseline(*options):
        result = whydrift("check", MODEL, "--version", 2, "--json", *options).json
        return result["baseline"], result["status"], result["baseline_reason"]

    client(loans).set_registered_model_alias(MODEL, "champion", "2")
    assert baseline()[:2] == (2, "baseline")
    client(loans).set_registered_model_alias(MODEL, "champion", "1")
    number, _, reason = baseline()
    assert number == 2
    assert "@champion" in reason
    assert baseline("--baseline", "@champion") == (1, "pass", "asked for as @champion")

    loans.record.decisions.approve(MODEL, 1, "reviewed")
    number, status, reason = baseline()
    assert (number, status, reason[:11]) == (1, "pass", "approved by")

    client(loans).delete_model_version(MODEL, "1")
    gone = whydrift("check", MODEL)
    assert gone.code == 2
    assert "whydrift approve" in gone.out


def test_an_approved_baseline_whose_files_changed_is_refused(loans, whydrift):
    lending.register(loans, lending.sound(3))
    assert whydrift("approve", MODEL, "--version", 4, "--reason", "fine").code == 0
    (files_of(loans, 4) / "extra.txt").write_text("added later")
    result = whydrift("check", MODEL, "--version", 2, "--json")
    assert result.code == 2
    assert "changed since it was approved" in result.json["findings"][0]["message"]


def test_settings_come_from_the_environment_and_the_command_line(loans, whydrift, monkeypatch):
    monkeypatch.setenv("WHYDRIFT_SETTINGS", '{"repeats": 3, "bins": 8}')
    monkeypatch.setenv("WHYDRIFT_SETTINGS__MAX_ROWS", "900")
    entry = whydrift("check", MODEL, "--set", "bins=10", "--json").json["entry"]
    recorded = loans.record.verdicts.load(entry)
    for reference in recorded.evidence.profiles.values():
        profile = loans.profiles.load(reference)
        assert (profile.rows, profile.settings.repeats, profile.settings.bins) == (900, 3, 10)


def test_a_damaged_profile_is_computed_again(loans, whydrift, loaded, home):
    entry = whydrift("check", MODEL, "--version", 2, "--json").json["entry"]
    stored = loans.record.verdicts.load(entry).evidence.profiles
    swapped = (home / stored["candidate"]["path"]).read_bytes()
    (home / stored["baseline"]["path"]).write_bytes(swapped)
    loaded.clear()
    assert whydrift("check", MODEL).code == 1
    assert loaded == ["loans version 1", "loans version 3"]
    assert loans.profiles.load(stored["baseline"]).rows == len(lending.table().validation)


def test_storage_that_fails_is_no_verdict_on_the_version(loans, whydrift, home):
    (home / "profiles").write_text("a file, where a folder should be")
    result = whydrift("check", MODEL)
    assert (result.code, loans.record.verdicts.history()) == (2, [])
    assert "Profiles cannot be kept" in result.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["lonas"], "Did you mean 'loans'?"),
        ([MODEL, "--version", "7"], "has no version 7"),
        ([MODEL, "--version", "two"], "A version is a number"),
        ([MODEL, "--baseline", "@champion"], "has no alias @champion"),
        ([MODEL, "--set", "repeat=3"], "There is no setting 'repeat'"),
        ([MODEL, "--set", "repeats=1"], "at least 2"),
        ([MODEL, "--set", "repeats=many"], "repeats"),
        ([MODEL, "--set", "metric=accuracy"], "whydrift freeze --metric"),
        ([MODEL, "--promote", "v2"], "does not allow the alias"),
        (["models:/loans/2"], "--uri"),
        ([MODEL, "--uri", ""], "no MLmodel file"),
        ([MODEL, "--uri", "nowhere"], "no MLmodel file"),
        ([MODEL, "--no-such-option"], "No such option"),
    ],
)
def test_bad_use_exits_2_and_records_nothing(loans, whydrift, arguments, said):
    head = loans.record.head()
    result = whydrift("check", *arguments, "--json")
    assert (result.code, result.json["status"]) == (2, "error")
    assert said in result.json["error"]
    assert said in result.err
    assert loans.record.head() == head


def test_a_model_without_a_snapshot_is_told_to_freeze(loans, whydrift):
    lending.register(loans, lending.sound(1), "other")
    result = whydrift("check", "other")
    assert result.code == 2
    assert "whydrift freeze" in result.err


def test_an_altered_snapshot_is_refused_even_for_a_recorded_pass(loans, whydrift, home):
    assert whydrift("check", MODEL, "--version", 2).code == 0
    (path,) = (home / "snapshots").iterdir()
    pd.read_parquet(path).head(100).to_parquet(path)
    result = whydrift("check", MODEL, "--version", 2)
    assert result.code == 2
    assert "altered" in result.out


def test_a_candidate_that_needs_another_column_is_an_error(loans, whydrift):
    rows = lending.table().training.assign(age=40)
    columns = make_column_transformer(("passthrough", ["debt_to_income", "age"]))
    model = make_pipeline(columns, LogisticRegression())
    model.fit(rows[["debt_to_income", "age"]], rows["defaulted"])
    lending.publish(loans.registry, MODEL, model)
    result = whydrift("check", MODEL)
    assert result.code == 2
    said = " ".join(result.out.split())
    assert "'age', which the snapshot lacks" in said
    assert "--keep" in said


def test_an_error_is_tried_again_without_piling_up_runs(loans, whydrift):
    lending.register(loans, lending.sound(3))
    pickled = files_of(loans, 4) / "model.pkl"
    intact = pickled.read_bytes()
    pickled.write_bytes(intact[:100])
    for _ in range(3):
        result = whydrift("check", MODEL, "--json")
        assert (result.code, result.json["status"]) == (2, "error")
        assert "cannot be loaded" in result.json["findings"][0]["message"]
    assert [run.info.status for run in runs(loans)] == ["FAILED"]
    assert [alert.kind for alert in loans.record.alerts.open()] == ["error"]
    pickled.write_bytes(intact)
    assert whydrift("check", MODEL).code == 0


@pytest.mark.parametrize(
    "statement", ["raise ValueError('SECRET ' + str(rows.iloc[0]))", "raise SystemExit(0)"]
)
def test_a_model_that_breaks_leaks_nothing_and_never_passes(loans, whydrift, home, statement):
    lending.register(loans, lending.Scripted(statement))
    result = whydrift("check", MODEL)
    assert result.code == 2
    assert "SECRET" not in result.out + result.err
    kept = [*home.glob("*.db*"), *(home / "mlruns" / "whydrift").rglob("*.json")]
    assert not [path for path in kept if b"SECRET" in path.read_bytes()]


def test_identifiers_that_a_model_is_offered_stay_in_the_snapshot(workspace, whydrift, home):
    rows = lending.table().validation[["credit_score", "defaulted"]].head(300)
    for _ in range(2):  # without a signature, it is offered every column
        lending.publish(workspace.registry, MODEL, lending.Scripted("pass"))
    lending.freeze(workspace, rows=rows.assign(email=[f"SECRET{at}@x" for at in range(300)]))
    assert whydrift("check", MODEL).code == 0
    kept = [*home.glob("*.db*"), *(home / "mlruns" / "whydrift").rglob("*.json")]
    assert any(b"(rare 1)" in path.read_bytes() for path in kept)
    assert not [path for path in kept if b"SECRET" in path.read_bytes()]


def test_freeze_says_why_it_needs_a_baseline_that_will_not_load(loans, whydrift):
    lending.register(loans, lending.sound(3))
    loans.record.decisions.pin(MODEL, 4, "the last")
    (files_of(loans, 4) / "model.pkl").write_bytes(b"")
    result = whydrift("freeze", MODEL, "unread.csv", "--target", "defaulted")
    assert (result.code, "`whydrift approve`" in result.err) == (2, True)


def test_a_recorded_verdict_replays_to_the_same(loans, whydrift, loaded):
    recorded = loans.record.verdicts.load(whydrift("check", MODEL, "--json").json["entry"])
    loaded.clear()
    assert replay(loans, recorded) == recorded.verdict
    assert len(loaded) == 2


def test_a_name_with_spaces_is_one_column_however_lightgbm_stores_it(workspace, whydrift, tmp_path):
    names, target = {"income": "income (€)", "credit_score": "credit score"}, "defaulted"
    training = lending.table().training.rename(columns=names)
    X = training[list(names.values())]
    lending.table().validation.rename(columns=names).to_csv(tmp_path / "rows.csv", index=False)
    booster = lightgbm.LGBMClassifier(n_estimators=10, num_leaves=4, verbose=-1)
    freeze = ["freeze", MODEL, tmp_path / "rows.csv", "--target", target, "--accept-changes"]
    booster.fit(X, training[target])
    for example in (None, X):  # only a signature keeps the spaces
        lending.publish(workspace.registry, MODEL, booster, example)
        assert whydrift(*freeze).code == 0
    result = whydrift("check", MODEL, "--json").json
    assert (result["status"], result["findings"]) == ("pass", [])
