"""verify, approve and waive, after real checks on a real MLflow."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from tests.support.record import tamper
from whydrift.monitoring.record import Evidence, schema
from whydrift.monitoring.registry.publishing import publish


@pytest.fixture
def blocked(workspace, whydrift, tmp_path):
    """What `check` says of a synthetic version in which x works the other way."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["x", "z"])
    for slope in (1, -1):
        publish(workspace.registry, "m", LinearRegression().fit(X, slope * X.x + X.z), X)
    X.assign(y=X.x + X.z).to_parquet(tmp_path / "valid.parquet")
    assert whydrift("freeze", "m", tmp_path / "valid.parquet", "--target", "y").code == 0
    result = whydrift("check", "m", "--json")
    assert result.code == 1, result.err
    return result.json


def first_problem(whydrift, *arguments):
    result = whydrift("verify", *arguments, "--json")
    assert result.code == 1, result.out
    return result.json["problems"][0]


def cut_from(record, entry):
    tables = schema.metadata.tables
    tamper(record, *(f"DELETE FROM {table} WHERE entry >= {entry}" for table in tables))


def test_each_altered_or_missing_file_is_found(blocked, home, whydrift):
    intact = whydrift("verify", "--json")
    assert intact.code == 0
    counts = {"heads": 1, "snapshots": 1, "models": 2, "profiles": 2, "runs": 1}
    assert counts.items() <= intact.json["checked"].items()

    files = {
        "snapshot": (next(home.glob("snapshots/*.parquet")), 1),
        "profile": (next(home.glob("profiles/*/*.zip")), blocked["entry"]),
        "files of m version": (next(home.rglob("model.pkl")), blocked["entry"]),
        "artifact": (next(home.rglob(f"{blocked['run_id']}/artifacts/*.png")), blocked["entry"]),
    }
    for kind, (file, entry) in files.items():
        original = file.read_bytes()
        file.write_bytes(original[:-1])
        altered = first_problem(whydrift)
        file.unlink()
        for problem in (altered, first_problem(whydrift)):
            assert problem["entry"] == entry
            assert kind in problem["message"]
        assert whydrift("verify", "--since", blocked["entry"] + 1).code == 0
        file.write_bytes(original)
    shutil.rmtree(next(home.rglob(blocked["run_id"])))
    assert blocked["run_id"] in first_problem(whydrift)["message"]


def test_mlflow_remembers_what_was_cut_off(blocked, workspace, whydrift):
    record = workspace.record
    approval = whydrift("approve", "m", "--version", 2, "--reason", "meant", "--json").json
    assert (approval["override"], approval["verdict"]) == (True, blocked["entry"])
    assert whydrift("approve", "m", "--version", 9, "--reason", "meant").code == 2
    assert whydrift("verify", "--head", approval["head"]).code == 0

    cut_from(record, approval["entry"])
    assert first_problem(whydrift)["entry"] == approval["entry"]
    assert whydrift("verify", "--chain-only").code == 0
    given = first_problem(whydrift, "--chain-only", "--head", approval["head"])
    assert given["entry"] == approval["entry"]

    with workspace.registry.connection.client() as client:
        client.delete_run(blocked["run_id"])
    for entry in (blocked["entry"], 1):
        cut_from(record, entry)
        result = whydrift("verify")
        assert result.code == 1
        assert f"First wrong: entry {entry}:" in result.out

    record.decisions.pin("m", 1, "a new record, on the same MLflow")
    assert "1 MLflow runs hold heads of another record" in whydrift("verify").out


def test_a_replay_finds_a_verdict_that_was_never_earned(blocked, workspace, whydrift):
    verdicts = workspace.record.verdicts
    whydrift("thresholds", "set", "curve_distance", "--fail", "none", "--reason", "later")
    assert whydrift("verify", "m", "--version", 2, "--json").json["checked"]["replays"] == 1
    assert whydrift("verify", "--replay").code == 2

    true = verdicts.load(blocked["entry"])
    measured = next(check for check in true.verdict.checks if check.value)
    checks = [replace(c, value=c.value * 0.99) if c is measured else c for c in true.verdict.checks]
    forged = replace(true.verdict, status="pass", checks=tuple(checks))
    entry = verdicts.add(replace(true.subject, seed=1), forged, Evidence()).stored.entry
    assert whydrift("verify").code == 0
    assert whydrift("verify", "--entry", blocked["entry"]).code == 0
    result = whydrift("verify", "m", "--replay", "--json")
    assert (result.code, {problem["entry"] for problem in result.json["problems"]}) == (1, {entry})
    assert "was pass, and a replay gives fail" in result.out
    assert len(result.json["problems"]) == 2


def test_a_replay_finds_a_false_status_beside_true_checks(blocked, workspace, whydrift):
    ledger = workspace.record.ledger
    (row,) = ledger.rows(schema.verdicts.select().where(schema.verdicts.c.status == "fail"))
    with ledger.write() as writer:
        writer.append(schema.verdicts, **row | {"identity": "forged", "status": "pass"})
    result = whydrift("verify", "m", "--version", 2)
    assert result.code == 1
    assert "its status is pass" in " ".join(result.out.split())


def test_a_waiver_lets_a_version_through_only_while_it_lasts(blocked, whydrift):
    def waive(finding, *arguments):
        which = ["--check", finding["check"]]
        which += ["--feature", finding["feature"]] if finding["feature"] else []
        result = whydrift("waive", "m", "--version", 2, *which, "--reason", "known", *arguments)
        assert result.code == 0, result.err

    failures = [finding for finding in blocked["findings"] if finding["status"] == "fail"]
    for finding in failures:
        waive(finding, "--owner", "risk", "--until", "2999-01-31")
    assert whydrift("check", "m").code == 0
    for finding in failures:
        waive(finding, "--withdraw")
    again = whydrift("check", "m", "--json")
    assert (again.code, again.json["entry"]) == (1, blocked["entry"])
    assert len(whydrift("alerts", "list", "--json").json) == 1
    assert whydrift("verify").code == 0
