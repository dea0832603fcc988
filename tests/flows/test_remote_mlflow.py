"""`whydrift check` on a real MLflow server that proxies artifacts, and on servers that fail."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support import lending
from tests.support.lending import MODEL
from tests.support.proxy import proxy_to
from tests.support.stores import mlflow_server
from whydrift.monitoring.config import Config
from whydrift.monitoring.registry import connection
from whydrift.monitoring.workspace import Workspace

RACE = b'{"error_code": "BAD_REQUEST", "message": "duplicate key"}'


@pytest.fixture(scope="module")
def server(empty_mlflow_database, tmp_path_factory):
    """A proxy to a server with a sound version and a noisy one, and a home with their snapshot."""
    folder = tmp_path_factory.mktemp("server")
    noisy = lending.Scripted("print('chatter'); import os; os.write(1, b'chatter')")
    with mlflow_server(empty_mlflow_database, folder) as url, proxy_to(url) as proxy:
        with Workspace(Config(home=folder / "home", tracking_uri=url)) as workspace:
            for model in (lending.sound(1), lending.sound(2), noisy):
                lending.register(workspace, model)
            lending.freeze(workspace, rows=lending.table().validation.head(600))
        yield proxy, folder / "home"


@pytest.fixture
def proxy(server, home, monkeypatch):
    proxy, frozen = server
    shutil.copytree(frozen, home)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", proxy.url)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
    yield proxy
    proxy.spoil(None)


def verdicts():
    with Workspace() as workspace:
        return [row.status for row in workspace.record.verdicts.history()]


def test_a_whole_check_as_a_process(proxy, tmp_path, request):
    """The model prints from Python and from below it, and the JSON stays whole."""
    script = "from whydrift.flows.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script, "check", MODEL, "--json"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(request.config.rootpath)},
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"]) == (1, "fail"), result
    assert result["run_url"].startswith(f"{proxy.url}/#/experiments/")
    with Workspace() as workspace:
        assert workspace.runs.read(result["run_id"], "curves.png").startswith(b"\x89PNG")
    assert "chatter" in done.stderr
    assert not list(tmp_path.iterdir())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "mlflow" in imported
    assert not imported & {"prefect", "great_expectations", "alembic", "apprise", "duckdb"}


@pytest.mark.parametrize(
    ("spoiled", "status", "body", "said"),
    [
        ("", 200, b"", "not as MLflow does"),
        ("", 200, b"<html>Sign in</html>", "not as MLflow does"),
        ("", 404, b"no such page", "not as MLflow does"),
        ("", 401, b"who are you?", "MLFLOW_TRACKING_TOKEN"),
        ("", 503, b"", "does not answer"),
        ("model-versions/search", 200, b"", "not as MLflow does"),
        ("runs/create", 200, b"", "not as MLflow does"),
        ("runs/log-batch", 502, b"", "does not answer"),
        ("PUT", 403, b"", "did not take the check's files"),
    ],
)
def test_a_server_that_fails_is_named_and_nothing_is_recorded(
    proxy, whydrift, spoiled, status, body, said
):
    proxy.spoil(spoiled, status, body)
    result = whydrift("check", MODEL, "--version", 1)
    assert (result.code, verdicts()) == (2, [])
    assert said in result.err


def test_an_empty_list_of_versions_is_not_taken_for_nothing_to_check(proxy, whydrift):
    proxy.spoil("model-versions/search")
    assert whydrift("run").code == 2


@pytest.mark.parametrize(
    ("spoiled", "status", "body"),
    [("runs/log-batch", 503, b""), ("log-inputs", 400, RACE), ("versions/set-tag", 400, RACE)],
)
def test_one_hiccup_or_lost_race_changes_nothing(proxy, whydrift, spoiled, status, body):
    proxy.spoil(spoiled, status, body, times=1)
    result = whydrift("check", MODEL, "--version", 1, "--json")
    assert (result.code, verdicts(), proxy.times) == (0, ["baseline"], 0)
    with Workspace() as workspace:
        assert workspace.registry.resolve(MODEL, 1).tags["whydrift.run_id"] == result.json["run_id"]


@pytest.fixture(params=["refusing", "silent"])
def dead_address(request):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if request.param == "silent":
            ours.listen()
        yield f"127.0.0.1:{ours.getsockname()[1]}"


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg"])
def test_a_dead_mlflow_is_named_without_its_password(whydrift, monkeypatch, scheme, dead_address):
    monkeypatch.setattr(connection, "FIRST_ANSWER_SECONDS", 0.5)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:hunter2@{dead_address}")
    result = whydrift("check", MODEL)
    assert result.code == 2
    assert f"MLflow at {scheme}://{dead_address} does not answer" in result.err
    assert "hunter2" not in result.err


def test_a_dead_record_is_named_without_its_password(whydrift, monkeypatch, dead_address):
    url = f"postgresql://me:hunter2@{dead_address}/record?connect_timeout=2"
    monkeypatch.setenv("WHYDRIFT_DATABASE_URL", url)
    result = whydrift("check", MODEL)
    assert result.code == 2
    assert f"The record's database at postgresql://{dead_address}/record" in result.err
    assert "hunter2" not in result.err
