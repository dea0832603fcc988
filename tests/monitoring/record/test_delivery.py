import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import apprise
import pytest

from tests.support.postgres import free_port
from tests.support.record import PASSED, add, at_once, failed, subject, window
from tests.support.webhook import TOKEN, webhook
from whydrift.monitoring.alerts import (
    body,
    deliver,
    delivery,
    receivers,
    request_retraining,
    send_events,
    title,
)
from whydrift.monitoring.gate.verdict import Verdict

AT_ONCE = timedelta(0)
DRIFTED = failed(cause="drifted_data")


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def outcomes(attempts):
    return [(attempt.outcome, attempt.detail) for attempt in attempts]


def test_an_alert_arrives_once_after_the_receiver_comes_back(record, hook, caplog):
    caplog.set_level(logging.INFO)
    alert = add(record, failed(), run_id="run-7").alert
    hook.status = 500
    assert outcomes(deliver(record, [hook.url])) == [("failed", "refused with HTTP 500")]
    head = record.head()
    assert len(deliver(record, [hook.url])) == 1
    assert record.head() == head
    hook.status = 200
    assert outcomes(deliver(record, [hook.url, hook.url])) == [("delivered", None)]
    assert deliver(record, [hook.url]) == []

    (message,) = hook.messages
    assert message["title"] == "whydrift: loans version 2 is blocked"
    assert all(part in message["message"] for part in (alert.id, "income", "Mend", "run-7"))
    assert TOKEN not in f"{record.alerts.deliveries()} {caplog.text}"


def test_odd_names_keep_the_title_on_one_line_and_the_message_short(record):
    alert = add(record, failed("x" * 5000), subject(model="a\r\nBcc: b")).alert
    assert title(alert) == "whydrift: a Bcc: b version 2 is blocked"
    assert len(body(alert)) < 700
    assert body(alert).endswith(alert.id)


def test_dead_and_mistyped_receivers_keep_nothing_from_a_live_one(record, hook):
    add(record, failed())
    urls = [f"json://127.0.0.1:{free_port()}/{TOKEN}", TOKEN, hook.url]
    attempts = deliver(record, urls)
    assert [attempt.outcome for attempt in attempts] == ["failed", "failed", "delivered"]
    assert attempts[0].detail == "could not be reached"
    assert TOKEN not in repr(attempts)
    assert len(deliver(record, urls)) == 2
    assert len(hook.messages) == 1


def test_a_silent_receiver_costs_one_wait_however_much_is_pending(record, hook, monkeypatch):
    monkeypatch.setattr(receivers, "SEND_SECONDS", 0.2)
    monkeypatch.setattr(delivery, "PATIENCE_SECONDS", 0.1)
    for version in range(2, 6):
        add(record, failed(), subject(version))
    hook.gate.clear()
    assert outcomes(deliver(record, [hook.url])) == [("failed", "no answer within 0.2 s")]


def test_loading_apprise_is_not_held_against_a_receiver(record, monkeypatch):
    class Refusing(apprise.NotifyBase):
        def notify(self, *arguments, **options):
            return False

    def load_slowly(url, **options):
        clock.append(60)
        return Refusing()

    clock = []
    monkeypatch.setattr(delivery, "time", SimpleNamespace(monotonic=lambda: sum(clock)))
    monkeypatch.setattr(apprise.Apprise, "instantiate", load_slowly)
    alerts = [add(record, failed(), subject(version)).alert for version in (2, 3)]
    assert [attempt.alert for attempt in deliver(record, ["slow://"])] == alerts


def test_concurrent_drainers_send_each_alert_once(record, url, hook):
    alerts = [add(record, failed(), subject(version)).alert for version in range(2, 8)]
    at_once(url, lambda mine: deliver(mine, [hook.url]))
    assert [message["title"] for message in hook.messages] == list(map(title, alerts))


def test_an_alert_raised_during_another_drain_is_not_left_behind(record, hook):
    add(record, failed())
    hook.gate.clear()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(deliver, record, [hook.url])
        assert hook.called.wait(30)
        add(record, failed(), subject(3))
        assert deliver(record, [hook.url]) == []
        hook.gate.set()
        assert len(slow.result()) == len(hook.messages) == 2


def test_a_new_receiver_gets_only_what_is_open_and_reached_nobody(record, hook):
    add(record, failed())
    deliver(record, [hook.url])
    closed, unsent = (add(record, failed(), subject(version)).alert for version in (3, 4))
    record.alerts.acknowledge([closed.id])
    assert [attempt.alert for attempt in deliver(record, [f"{hook.url}/new"])] == [unsent]
    assert [attempt.alert for attempt in deliver(record, [hook.url])] == [unsent]


def test_a_schedules_receiver_gets_what_a_ci_job_sent_elsewhere(record, hook):
    pager = f"{hook.url}/pager"
    assert deliver(record, [pager]) == record.alerts.deliveries() == []
    alert = add(record, failed()).alert
    for urls in ([hook.url], [pager]):
        assert [attempt.alert for attempt in deliver(record, urls)] == [alert]


def test_each_failure_emits_one_event_and_errors_none(record):
    alert = add(record, failed()).alert
    for _ in range(3):
        add(record, Verdict.error("No."), subject(3))

    def down(alert):
        raise ConnectionError(TOKEN)

    (attempt,) = send_events(record, down)
    assert attempt.outcome == "failed"
    assert TOKEN not in attempt.detail
    emitted = []
    for _ in range(2):
        send_events(record, emitted.append)
    assert emitted == [alert]


def test_retraining_waits_out_the_cooldown_and_takes_the_newest_failure(record):
    started = []
    add(record, failed())
    request_retraining(record, started.append)
    for about in (subject(3), subject(4), subject(None), subject(model="cards")):
        add(record, failed(), about)
    attempts = request_retraining(record, started.append)
    assert [a.outcome for a in attempts] == ["dropped", "queued", "dropped", "delivered"]
    request_retraining(record, started.append, cooldown=AT_ONCE)
    assert [(a.model, a.version) for a in started] == [("loans", 2), ("cards", 2), ("loans", 4)]


def test_a_retrain_that_keeps_failing_stops_at_the_cap_until_a_pass(record):
    started = []
    for version, verdict in enumerate([failed()] * 4 + [PASSED, failed()], start=2):
        add(record, verdict, subject(version))
        request_retraining(record, started.append, cooldown=AT_ONCE, cap=2)
    assert [alert.version for alert in started] == [2, 3, 7]


def test_passing_on_the_snapshot_does_not_lift_the_cap_on_drift(record):
    started = []
    for version in range(2, 7):
        add(record, PASSED, subject(version))
        add(record, DRIFTED, window("june", version=version))
        request_retraining(record, started.append, cooldown=AT_ONCE, cap=2)
    assert [alert.version for alert in started] == [2, 3]


def test_a_failure_that_was_since_mended_starts_nothing(record):
    add(record, failed())
    add(record, PASSED, subject(3))
    assert [a.outcome for a in request_retraining(record, pytest.fail)] == ["dropped"]


def test_a_broken_feature_in_fresh_data_starts_no_retraining(record):
    add(record, failed(cause="broken_feature"), window("june"))
    assert [a.outcome for a in request_retraining(record, pytest.fail)] == ["dropped"]


def test_a_retrain_that_follows_drift_is_left_to_a_review(record):
    started = []
    for verdict, about in [(DRIFTED, window("june")), (failed(), subject(3))]:
        add(record, verdict, about)
        request_retraining(record, started.append, cooldown=AT_ONCE)
    record.decisions.approve("loans", 3, "the world has changed")
    add(record, failed(), subject(4))
    request_retraining(record, started.append, cooldown=AT_ONCE)
    assert [(alert.kind, alert.version) for alert in started] == [("drift", 2), ("failed", 4)]
