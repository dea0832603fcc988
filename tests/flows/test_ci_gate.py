"""`whydrift check` as a CI job uses it: files, exit statuses, aliases and remote servers."""

import json
import socket
import subprocess
import sys
from xml.etree import ElementTree

import mlflow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support import lending
from tests.support.lending import FAULTY_FEATURE, MODEL
from tests.support.stores import mlflow_server
from whydrift.flows.ci_files import literal
from whydrift.monitoring.gate.policy import Rule
from whydrift.monitoring.registry import connection
from whydrift.monitoring.workspace import Workspace


def aliases(workspace):
    return {alias: v.number for v in workspace.registry.versions(MODEL) for alias in v.aliases}


def counts(path):
    suite = ElementTree.parse(path).find("testsuite")
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure"))
    return int(suite.get("failures")), int(suite.get("errors"))


def test_files_and_alias_follow_the_verdict(loans, whydrift, tmp_path):
    junit, summary = tmp_path / "out" / "junit.xml", tmp_path / "summary.md"
    options = ["--junit", junit, "--summary", summary, "--promote", "champion"]

    assert whydrift("check", MODEL, "--version", 2, *options).code == 0
    assert (counts(junit), aliases(loans)) == ((0, 0), {"champion": 2})
    assert summary.read_text().startswith("### PASS")

    assert whydrift("check", MODEL, "--version", 9, *options).code == 2
    assert counts(junit) == (0, 1)
    assert "has no version 9" in summary.read_text()

    assert whydrift("check", MODEL, *options).code == 1
    assert counts(junit)[0] >= 2
    assert FAULTY_FEATURE in ElementTree.parse(junit).findall(".//failure")[1].get("message")
    assert literal(FAULTY_FEATURE) in summary.read_text()
    assert aliases(loans) == {"champion": 2}


def test_strict_blocks_a_warning_without_changing_the_record(loans, whydrift, tmp_path):
    loans.record.thresholds.set(Rule("curve_distance", "income", warn=0.0), reason="any change")
    check = ["check", MODEL, "--version", 2, "--json", "--junit", tmp_path / "junit.xml"]
    strict = whydrift(*check, "--strict", "--promote", "champion")
    assert (strict.code, strict.json["status"], aliases(loans)) == (1, "warn", {})
    assert counts(tmp_path / "junit.xml") == (2, 0)
    lenient = whydrift(*check)
    assert (lenient.code, lenient.json["entry"]) == (0, strict.json["entry"])
    assert counts(tmp_path / "junit.xml") == (0, 0)


def test_a_model_is_gated_before_it_is_registered(loans, whydrift, tmp_path):
    folder = tmp_path / "model"
    mlflow.sklearn.save_model(
        lending.faulty(), folder, serialization_format="cloudpickle", pip_requirements=[]
    )
    blocked = whydrift("check", MODEL, "--uri", folder, "--json")
    assert (blocked.code, blocked.json["version"], blocked.json["baseline"]) == (1, None, 1)
    logged = loans.registry.resolve(MODEL, 2).source
    assert whydrift("check", MODEL, "--uri", logged).code == 0
    assert not any(version.tags for version in loans.registry.versions(MODEL))
    missing = whydrift("check", MODEL, "--uri", tmp_path / "nowhere")
    assert missing.code == 2
    assert "cannot be read" in " ".join(missing.out.split())


@given(st.text("ab *_`[]()<>|\\#!&;~$@:/.w\n-", min_size=1))
def test_text_stays_text_in_markdown(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(f"| a |\n| --- |\n| x {literal(text)} x |")
    children = [token for token in tokens if token.type == "inline"][1].children
    assert {child.type for child in children} == {"text"}
    shown = "".join(child.content for child in children).replace("\u2060", "")
    assert shown.split() == ["x", *text.split(), "x"]


def test_a_whole_check_over_http(empty_mlflow_database, tmp_path, monkeypatch):
    """As a process, with a model that prints from Python and from below it."""
    noisy = lending.Scripted("print('chatter'); import os; os.write(1, b'chatter')")
    with mlflow_server(empty_mlflow_database, tmp_path) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        with Workspace() as workspace:
            for model in (lending.sound(1), noisy):
                lending.register(workspace, model)
            lending.freeze(workspace)
            script = "from whydrift.flows.cli import main; main()"
            done = subprocess.run(
                [sys.executable, "-X", "importtime", "-c", script, "check", MODEL, "--json"],
                capture_output=True,
                text=True,
                cwd=tmp_path,
            )
            result = json.loads(done.stdout)
            assert (done.returncode, result["status"]) == (1, "fail"), result
            assert result["run_url"].startswith(f"{url}/#/experiments/")
            assert workspace.runs.read(result["run_id"], "curves.png").startswith(b"\x89PNG")
    assert "chatter" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "mlflow" in imported
    assert not imported & {"prefect", "great_expectations", "alembic", "apprise", "duckdb"}


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg"])
def test_a_dead_mlflow_is_named_without_its_password(whydrift, monkeypatch, scheme, listening):
    monkeypatch.setattr(connection, "FIRST_ANSWER_SECONDS", 0.5)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:hunter2@{address}")
        result = whydrift("check", MODEL)
    assert result.code == 2
    assert f"MLflow at {scheme}://{address} does not answer" in result.err
    assert "hunter2" not in result.err
