"""`whydrift run`, on a real Prefect server."""

import subprocess
import sys
import time

import psutil
import pytest
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from tests.support import lending
from tests.support.lending import MODEL, client, query
from tests.support.postgres import free_port
from tests.support.webhook import webhook
from whydrift.flows import checks
from whydrift.flows.server import EmbeddedServer
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.gate.policy import Rule

DOOMED_FLOW = """
import sys, time
from pathlib import Path
from prefect import flow
from whydrift.flows.server import EmbeddedServer

@flow(name="doomed")
def doomed(pid):
    print(pid, flush=True)
    time.sleep(600)

with EmbeddedServer(Path(sys.argv[1])) as server, server.connected():
    doomed(server.process.pid)
"""


@pytest.fixture(scope="module")
def prefect_folder(tmp_path_factory):
    """The folder of an embedded server whose parent was killed in the middle of a flow."""
    folder = tmp_path_factory.mktemp("prefect")
    command = [sys.executable, "-c", DOOMED_FLOW, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        server = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    return folder, server


@pytest.fixture(scope="class")
def server_url(prefect_folder):
    with EmbeddedServer(prefect_folder[0]) as server, server.connected() as url:
        yield url


def statuses(result):
    return {verdict["version"]: verdict["status"] for verdict in result.json["verdicts"]}


def test_the_embedded_server_dies_with_its_parent_and_records_every_task(
    prefect_folder, loans, whydrift, home, loaded
):
    folder, orphan = prefect_folder
    deadline = time.monotonic() + 60
    while orphan.is_running() and orphan.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    (home / "prefect").symlink_to(folder)

    first = whydrift("run", "--json")
    assert (first.code, statuses(first)) == (1, {1: "baseline", 2: "pass", 3: "fail"})
    assert len(loaded) == 3
    flow_runs = "SELECT state_type FROM flow_run ORDER BY created"
    assert query(folder / "prefect.db", flow_runs) == [("CRASHED",), ("COMPLETED",)]
    tasks = query(folder / "prefect.db", "SELECT name, state_type FROM task_run")
    assert {state for _, state in tasks} == {"COMPLETED"}
    names = [name for name, _ in tasks]
    assert {"find versions of loans", "check loans 3", "deliver alerts"} <= set(names)
    assert names.count("explain candidate") == 3

    loaded.clear()
    again = whydrift("run")
    assert (again.code, loaded) == (0, [])
    assert "Nothing is new" in again.out
    assert len(query(folder / "prefect.db", flow_runs)) == 2


def test_a_dead_prefect_server_is_named(loans, whydrift):
    url = f"http://127.0.0.1:{free_port()}/api"
    with temporary_settings({PREFECT_API_URL: url}):
        result = whydrift("run")
    assert result.code == 2
    assert f"Prefect at {url} does not answer" in result.err


def test_an_owed_alert_is_sent_even_with_nothing_new(loans, whydrift, monkeypatch):
    loans.record.decisions.pin(MODEL, 3, "the last, to leave little to check")
    with webhook() as receiver:
        monkeypatch.setenv("WHYDRIFT_ALERT_URLS", receiver.url)
        receiver.status = 500
        blocked = whydrift("check", MODEL, "--version", 2)
        assert blocked.code == 1
        assert "did not reach" in blocked.err
        assert whydrift("check", MODEL).code == 0
        receiver.status = 200
        assert [whydrift("run").code, whydrift("run").code] == [0, 0]
    assert len(receiver.messages) == 1


@pytest.mark.usefixtures("server_url")
class TestOnTheUsersServer:
    def test_history_is_recorded_quietly_and_new_versions_alert(self, loans, whydrift, loaded):
        lending.register(loans, lending.faulty())
        lending.register(loans, lending.sound(3))
        client(loans).set_registered_model_alias(MODEL, "challenger", "4")
        loans.record.decisions.pin(MODEL, 2, "to start from")
        first = whydrift("run", MODEL, "--json")
        assert statuses(first) == {2: "baseline", 3: "fail", 4: "fail", 5: "pass"}
        assert [alert.version for alert in loans.record.alerts.open()] == [4]

        lending.register(loans, lending.faulty())
        lending.register(loans, lending.sound(4))
        loaded.clear()
        assert statuses(whydrift("run", "--json")) == {6: "fail", 7: "pass"}
        assert [alert.version for alert in loans.record.alerts.open()] == [4, 6]
        assert loaded == ["loans version 6", "loans version 7"]

    def test_a_new_threshold_renews_verdicts_without_loading_models(self, loans, whydrift, loaded):
        loans.record.decisions.pin(MODEL, 3, "the last, to leave little to check")
        assert statuses(whydrift("run", "--json")) == {3: "baseline"}
        loaded.clear()
        assert statuses(whydrift("run", "--json")) == {}
        loans.record.thresholds.set(Rule("forbidden_feature", "region"), reason="fairness")
        renewed = whydrift("run", "--json")
        assert (renewed.code, statuses(renewed), loaded) == (1, {3: "fail"}, [])

    def test_one_bad_version_or_model_stops_no_other(self, loans, whydrift, prefect_folder):
        lending.register(loans, lending.Scripted("raise ValueError('SECRET ' + str(rows))"))
        lending.register(loans, lending.faulty())
        loans.record.decisions.pin(MODEL, 3, "the last, to leave little to check")
        result = whydrift("run", "unknown", MODEL, "--json")
        assert (result.code, statuses(result)) == (2, {3: "baseline", 4: "error", 5: "pass"})
        assert "no registered model" in result.json["problems"]["unknown"]
        with get_client(sync_client=True) as prefect:
            newest = max(prefect.read_flow_runs(), key=lambda run: run.created)
        assert newest.state.is_failed()
        assert all(b"SECRET" not in file.read_bytes() for file in prefect_folder[0].glob("*.db*"))

    def test_an_outage_is_retried(self, loans, whydrift, monkeypatch):
        loans.record.decisions.pin(MODEL, 3, "the last, to leave little to check")
        check = checks.check_version

        def down_once(*arguments, **options):
            monkeypatch.setattr(checks, "check_version", check)
            raise UnavailableError("MLflow does not answer.")

        monkeypatch.setattr(checks, "check_version", down_once)
        result = whydrift("run", "--json")
        assert (result.code, statuses(result)) == (0, {3: "baseline"})
