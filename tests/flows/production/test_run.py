"""`whydrift run`, on a real Prefect server."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import UTC, datetime, timedelta

import pytest
from prefect import flow
from prefect.client.schemas.filters import ArtifactFilter
from prefect.flow_engine import run_flow
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.states import Scheduled

from tests.support import lending
from tests.support.lending import MODEL, client, query
from tests.support.postgres import free_port
from tests.support.processes import until
from tests.support.record import add, failed, subject
from tests.support.webhook import TOKEN, webhook
from whydrift.flows import checks, signals, turns
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.gate.policy import Rule


def statuses(result):
    return {verdict["version"]: verdict["status"] for verdict in result.json["verdicts"]}


def newest_run(prefect):
    return max(prefect.read_flow_runs(), key=lambda run: run.created)


def runs_of(prefect, deployment):
    return turns.flow_runs(prefect, {"deployment_id": {"any_": [deployment]}})


def test_the_embedded_server_records_every_task_and_starts_only_for_work(
    prefect_folder, loans, whydrift, home, loaded
):
    (home / "prefect").symlink_to(prefect_folder)
    first = whydrift("run", "--json")
    assert (first.code, statuses(first)) == (1, {1: "baseline", 2: "pass", 3: "fail"})
    assert len(loaded) == 3
    database = prefect_folder / "prefect.db"
    flow_runs = query(database, "SELECT id, state_type FROM flow_run ORDER BY created")
    run, state = flow_runs[-1]
    tasks = query(database, f"SELECT name, state_type FROM task_run WHERE flow_run_id = '{run}'")
    assert {state, *(state for _, state in tasks)} == {"COMPLETED"}
    names = [name for name, _ in tasks]
    assert {"find versions of loans", "check loans 3", "deliver alerts"} <= set(names)
    assert names.count("explain candidate") == 3

    loaded.clear()
    again = whydrift("run")
    assert (again.code, loaded) == (0, [])
    assert "Nothing is new" in again.out
    assert len(query(database, "SELECT id FROM flow_run")) == len(flow_runs)


def test_a_dead_prefect_server_is_named_and_people_are_still_told(loans, whydrift, monkeypatch):
    add(loans.record, failed())
    url = f"http://127.0.0.1:{free_port()}/api"
    with webhook() as receiver, temporary_settings({PREFECT_API_URL: url}):
        monkeypatch.setenv("WHYDRIFT_ALERT_URLS", receiver.url)
        result = whydrift("run")
        assert "could not be reached" in signals.send(loans)[0]
    assert (result.code, len(receiver.messages)) == (2, 1)
    assert f"Prefect at {url} does not answer" in result.err
    assert signals.any_owed(loans)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["run", "--retrain", "nightly"], "FLOW/DEPLOYMENT"),
        (["run", "--dask", "0"], "a number of local workers"),
        (["run", "--encoding", "cp1252"], "Add --fresh"),
        (["watch", "--cron", "hourly"], "five fields"),
        (["watch", "--cron", "0 * * * *", "--timezone", "Mars"], "Europe/Paris"),
        (["watch", "--cron", "0 * * * *", "--set", "repeats=0"], "repeats"),
        (["watch", "--cron", "0 * * * *", "unknown"], "no snapshot"),
    ],
)
def test_bad_use_is_refused_before_any_server_starts(loans, whydrift, home, arguments, remedy):
    result = whydrift(*arguments)
    assert (result.code, (home / "prefect").exists()) == (2, False)
    assert remedy in result.err


@pytest.mark.usefixtures("prefect")
class TestOnTheUsersServer:
    def test_history_is_recorded_quietly_and_new_versions_alert(
        self, loans, whydrift, loaded, prefect
    ):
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
        own = ArtifactFilter(flow_run_id={"any_": [newest_run(prefect).id]})
        (artifact,) = prefect.read_artifacts(artifact_filter=own)
        assert artifact.data.index("FAIL: loans version 6") < artifact.data.index("PASS: loans")

    def test_a_new_threshold_renews_verdicts_without_loading_models(
        self, one_version, whydrift, loaded
    ):
        assert statuses(whydrift("run", "--json")) == {3: "baseline"}
        loaded.clear()
        assert statuses(whydrift("run", "--json")) == {}
        one_version.record.thresholds.set(Rule("forbidden_feature", "region"), reason="fairness")
        renewed = whydrift("run", "--json")
        assert (renewed.code, statuses(renewed), loaded) == (1, {3: "fail"}, [])

    def test_one_bad_version_or_model_stops_no_other(
        self, one_version, whydrift, prefect, prefect_folder
    ):
        lending.register(one_version, lending.Scripted("raise ValueError('SECRET ' + str(rows))"))
        lending.register(one_version, lending.faulty())
        result = whydrift("run", "unknown", MODEL, "--json")
        assert (result.code, statuses(result)) == (2, {3: "baseline", 4: "error", 5: "pass"})
        assert "no registered model" in result.json["problems"]["unknown"]
        assert newest_run(prefect).state.is_failed()
        assert all(b"SECRET" not in file.read_bytes() for file in prefect_folder.glob("*.db*"))

    def test_an_outage_is_retried(self, one_version, whydrift, monkeypatch):
        check = checks.check_version

        def down_once(*arguments, **options):
            monkeypatch.setattr(checks, "check_version", check)
            raise UnavailableError("MLflow does not answer.")

        monkeypatch.setattr(checks, "check_version", down_once)
        result = whydrift("run", "--json")
        assert (result.code, statuses(result)) == (0, {3: "baseline"})

    def test_what_is_owed_is_sent_before_a_model_can_kill_the_process(
        self, one_version, whydrift, monkeypatch
    ):
        add(one_version.record, failed())
        check, told = checks.check_version, []

        def spy(*arguments, **options):
            told.append(len(receiver.messages))
            return check(*arguments, **options)

        monkeypatch.setattr(checks, "check_version", spy)
        with webhook() as receiver:
            monkeypatch.setenv("WHYDRIFT_ALERT_URLS", receiver.url)
            assert whydrift("run").code == 0
        assert (told, len(receiver.messages)) == ([1], 1)

    def test_a_run_waits_for_another_on_the_same_record(self, one_version, prefect):
        with ThreadPoolExecutor(1) as pool:
            with one_version.record.ledger.database.try_lock("run"):
                waiting = pool.submit(copy_context().run, checks.check_models)
                until(lambda: turns.flow_runs(prefect, {"state": {"type": {"any_": ["RUNNING"]}}}))
                with pytest.raises(TimeoutError):
                    waiting.result(1)
                assert one_version.record.verdicts.history() == []
            assert [outcome.status for outcome in waiting.result().outcomes] == ["baseline"]

    def test_what_check_queued_is_sent_once_by_run(
        self, one_version, whydrift, prefect, monkeypatch
    ):
        @flow
        def train(model: str, cause: str, rounds: int = 5): ...

        @flow
        def needy(bucket: str): ...

        deployment = train.to_deployment(MODEL).apply()
        needy.to_deployment(MODEL).apply()
        monkeypatch.setenv("WHYDRIFT_RETRAIN", "train/{model}")
        with webhook() as receiver:
            monkeypatch.setenv("WHYDRIFT_ALERT_URLS", receiver.url)
            receiver.status = 500
            blocked = whydrift("check", MODEL, "--version", 2)
            assert (blocked.code, "HTTP 500" in blocked.err) == (1, True)
            (alert,) = one_version.record.alerts.open()
            assert runs_of(prefect, deployment) == []

            receiver.status = 200
            for name, problem in [("absent/x", "no deployment"), ("needy/loans", "for bucket")]:
                refused = whydrift("run", "--retrain", name)
                assert (refused.code, problem in refused.err) == (0, True)
            assert "was started" in whydrift("run").err
            assert whydrift("run").err == ""
        assert len(receiver.messages) == 1
        (started,) = runs_of(prefect, deployment)
        assert started.parameters == {"model": MODEL, "cause": alert.cause}

        def events():
            where = {"filter": {"event": {"name": ["whydrift.version.failed"]}}}
            found = prefect.request("POST", "/events/filter", json=where).json()["events"]
            return [event for event in found if event["payload"]["alert"] == alert.id]

        (event,) = until(events)
        assert event["resource"]["prefect.resource.id"] == "whydrift.model.loans"

        # A crash between starting the run and recording that leads to the same call again.
        signals._start_retraining("train/{model}", alert)
        add(one_version.record, failed(), subject(4))
        assert "waits until" in whydrift("run").err
        assert len(runs_of(prefect, deployment)) == 1

    def test_fresh_files_are_checked_once_and_their_secrets_stay_out_of_prefect(
        self, one_version, whydrift, tmp_path, loaded, prefect_folder
    ):
        rows = lending.table().training.head(1_500)
        pattern = tmp_path / "{model}-*.csv"
        assert "no fresh data for loans" in whydrift("run", "--fresh", pattern).err
        rows.assign(debt_to_income=rows["debt_to_income"] + 0.2).to_csv(
            tmp_path / "loans-1.csv", index=False, encoding="utf-16"
        )
        options = ["--fresh", pattern, "--encoding", "utf-16"]
        drifted = whydrift("run", *options)
        assert (drifted.code, "loans-1.csv" in drifted.out) == (1, True)
        assert [alert.feature for alert in one_version.record.alerts.open()] == ["debt_to_income"]
        loaded.clear()
        (tmp_path / "loans-1.csv").touch()
        assert (whydrift("run", *options).code, loaded) == (0, [])

        refused = whydrift("run", "--fresh", f"ftp://me:{TOKEN}@127.0.0.1:{free_port()}/*.csv")
        assert (refused.code, "cannot be listed" in refused.err) == (2, True)
        stored = b"".join(file.read_bytes() for file in prefect_folder.glob("*.db*"))
        assert TOKEN not in refused.err
        assert TOKEN.encode() not in stored

    def test_missed_ticks_are_dropped_and_a_series_of_failed_runs_is_told_once(
        self, one_version, prefect, monkeypatch
    ):
        deployment = checks.check_models.to_deployment("failing").apply()
        for hours in (-2, -1, 1):
            state = Scheduled(scheduled_time=datetime.now(UTC) + timedelta(hours=hours))
            prefect.create_flow_run_from_deployment(
                deployment, state=state, tags=["auto-scheduled"]
            )
        with webhook() as receiver:
            monkeypatch.setenv("WHYDRIFT_ALERT_URLS", receiver.url)
            told = []
            for _ in range(4):
                run = prefect.create_flow_run_from_deployment(deployment)
                run_flow(checks.check_models, run, {"models": ["unknown"]}, return_type="state")
                told.append(len(receiver.messages))
        assert told == [0, 0, 1, 1]
        assert "Cause: MLflow at" in receiver.messages[0]["message"]
        assert sum(run.state.is_scheduled() for run in runs_of(prefect, deployment)) == 1
