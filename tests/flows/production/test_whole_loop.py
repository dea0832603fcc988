"""The compose file's services and the retraining example, from a fault to a version that passes."""

import os
import runpy
import signal
from contextlib import ExitStack

import httpx
import mlflow
import psycopg
import pytest

from tests.support.compose import INFRA, Compose
from tests.support.postgres import PASSWORD, postgres_server
from tests.support.processes import running, until
from tests.support.record import add, failed
from tests.support.webhook import TOKEN, webhook
from whydrift.monitoring.record import open_record
from whydrift.monitoring.workspace import Workspace

EXAMPLE = INFRA.parent / "examples" / "retraining"
PREFECT_PASSWORD = "another-throw-away-secret"
PROMPT = {
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_RUNNER_SERVER_MISSED_POLLS_TOLERANCE": "60",
}


@pytest.fixture
def stack(tmp_path):
    """The three servers, with this process set up as whydrift's container is."""
    with ExitStack() as held:
        postgres, receiver = held.enter_context(postgres_server()), held.enter_context(webhook())
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
            script = f"CREATE DATABASE whydrift; {(INFRA / 'databases.sql').read_text()}"
            for statement in script.strip().removesuffix(";").split(";"):
                connection.execute(statement)
        variables = {
            "POSTGRES_PASSWORD": PASSWORD,
            "PREFECT_PASSWORD": PREFECT_PASSWORD,
            "WHYDRIFT_ALERT_URLS": receiver.url,
            "WHYDRIFT_CRON": "* * * * * */20",
            "WHYDRIFT_RETRAIN": "retrain/{model}",
        }
        compose = Compose(tmp_path, postgres.port, variables)
        servers = {name: held.enter_context(compose.start(name)) for name in ("mlflow", "prefect")}
        for name, process in servers.items():
            compose.await_health(name, process)
        assert compose.is_healthy("postgres")
        os.environ.update(compose.environment("whydrift"), PREFECT_RUNNER_SERVER_ENABLE="false")
        yield compose, postgres, receiver


def test_a_faulty_version_is_found_told_once_and_retrained(stack, whydrift, tmp_path, monkeypatch):
    compose, postgres, receiver = stack
    monkeypatch.chdir(tmp_path)
    lender = runpy.run_path(str(EXAMPLE / "loans.py"))
    lender["start"]()
    assert whydrift("freeze", "loans", "data/validation.parquet", "--target", "defaulted").code == 0
    assert whydrift("check", "loans").code == 0

    def prefect(path):
        url, login = os.environ["PREFECT_API_URL"] + path, ("admin", PREFECT_PASSWORD)
        return httpx.post(url, json={}, auth=login, timeout=60).raise_for_status().json()

    def statuses():
        return {row.version: row.status for row in workspace.record.verdicts.history()}

    with (
        Workspace() as workspace,
        running(["python", EXAMPLE / "retrain.py"], tmp_path / "retrain.log", PROMPT) as retrain,
        compose.start("whydrift", **PROMPT) as watch,
    ):
        until(lambda: "Nothing is new" in watch.log.read_text(), watch)
        compose.await_health("whydrift", watch)
        until(lambda: len(prefect("/deployments/filter")) == 2, retrain)
        lender["fault"]()
        until(lambda: "loans         3" in watch.log.read_text(), watch, retrain)
        assert statuses() == {1: "baseline", 2: "fail", 3: "pass"}
        watch.send_signal(signal.SIGTERM)
        assert watch.wait(120) == 0

    (message,) = receiver.messages
    assert message["title"] == "whydrift: loans version 2 is blocked"
    assert "Cause: credit_score" in message["message"]
    assert f"MLflow run: {os.environ['MLFLOW_TRACKING_URI']}/#/experiments/" in message["message"]
    runs = prefect("/flow_runs/filter")
    (retraining,) = [run for run in runs if "whydrift" in run["tags"]]
    assert (retraining["state_type"], retraining["parameters"]["model"]) == ("COMPLETED", "loans")
    (shown,) = [one for one in prefect("/artifacts/filter") if "FAIL" in one["data"]]
    assert next(run for run in runs if run["id"] == shown["flow_run_id"])["auto_scheduled"]
    assert list((tmp_path / "artifacts").rglob("curves.png"))  # through MLflow's proxy

    kept = f"{runs} {prefect('/deployments/filter')} {prefect('/logs/filter')}"
    for secret in (PASSWORD, PREFECT_PASSWORD, TOKEN):
        assert secret not in kept + watch.log.read_text()

    # The record also fits beside either server's own tables.
    for database in ("mlflow", "prefect"):
        with open_record(postgres.url(database)) as record:
            assert add(record, failed()).alert
    assert prefect("/flows/count") == 2
    assert mlflow.MlflowClient().get_model_version("loans", "3").tags["whydrift.status"] == "pass"
