from dataclasses import replace

import pytest

from tests.support.record import (
    PASSED,
    add,
    at_once,
    count,
    failed,
    finding,
    in_days,
    subject,
    window,
)
from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.policy import Calibration, Rule
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.record import Evidence, Pin, PinnedPolicy, verdicts

ERROR = Verdict.error("The model cannot be loaded.")


def waive(record, version=2, days=7):
    terms = {"owner": "risk", "expires_at": days and in_days(days), "reason": "known"}
    return record.decisions.waive("loans", version, "curve_distance", "income", **terms)


def alerts_of(record, steps):
    return [add(record, *step).alert is not None for step in steps]


def test_concurrent_checks_record_and_alert_once(record, url):
    results = at_once(url, lambda mine: add(mine, failed("income", "age")))
    assert len({result.stored for result in results}) == 1
    assert sum(result.is_new for result in results) == 1
    assert [count(record, table) for table in ("verdicts", "findings", "alerts")] == [1, 2, 1]


def test_a_verdict_comes_back_whole_under_the_policy_it_pinned(record):
    record.thresholds.set(Rule("reversal", fail=0.5), model="loans", reason="ours")
    record.thresholds.set(Rule("reversal", fail=0.2), reason="everyone's")
    record.calibrations.add("loans", "s1", Calibration("b", 6, {"noise": [0.1]}), reason="six")
    waive(record)
    about = subject(policy=record.policy("loans", 2, "s1"), settings=Settings(repeats=7), seed=3)
    evidence = Evidence(run_id="r1", tags={"owner": "위험 '팀'"}, aliases=["champion"])
    stored = record.verdicts.add(about, failed(), evidence).stored
    record.thresholds.set(Rule("reversal", fail=0.9), model="loans", reason="later")

    full = record.verdicts.load(stored.entry)
    assert (full.stored, full.subject, full.verdict) == (stored, about, failed())
    assert full.evidence == evidence
    assert full.subject.policy.policy.rule("reversal").fail == 0.5
    assert (stored.status, stored.feature, stored.cause) == ("fail", "income", "broken_feature")
    assert (stored.run_id, stored.actor) == ("r1", "tester")


def test_everything_that_decides_a_verdict_is_in_its_identity(record, monkeypatch):
    record.thresholds.set(Rule("reversal", fail=0.5), reason="why")
    changes = {
        "model": "cards",
        "version": None,
        "kind": "window",
        "artifact_hash": "x",
        "baseline_version": 7,
        "baseline_artifact_hash": "x",
        "snapshot": "x",
        "window_hash": "x",
        "seed": 1,
        "settings": Settings(bins=9),
        "policy": record.policy("loans"),
    }
    assert set(changes) == set(vars(subject()))
    stored = add(record, PASSED).stored
    assert record.verdicts.reuse(subject()) == stored
    for name, value in changes.items():
        assert record.verdicts.reuse(replace(subject(), **{name: value})) is None, name
    assert record.verdicts.reuse(subject(policy=PinnedPolicy(defaults=[]))) is None
    monkeypatch.setattr(verdicts, "METHOD_VERSION", -1)
    assert record.verdicts.reuse(subject()) is None


def test_the_query_in_the_manual_counts_blocking_features(record, request):
    manual = (request.config.rootpath / "docs/record.md").read_text("utf-8")
    add(record, failed("income", "age"))
    add(record, failed("income"), subject(3))
    with record.ledger.database.read() as connection:
        rows = connection.exec_driver_sql(manual.split("```sql")[1].split("```")[0]).all()
    assert rows == [("loans", "income", 2), ("loans", "age", 1)]


def test_the_baseline_has_its_own_status_unless_it_fails(record):
    assert add(record, PASSED, subject(1)).stored.status == "baseline"
    assert add(record, failed(), subject(1, snapshot="s2")).stored.status == "fail"
    assert add(record, PASSED, subject(None, baseline_version=None)).stored.status == "pass"


def test_an_error_is_tried_again_and_alerts_once_on_the_third_time(record):
    assert alerts_of(record, [[ERROR]] * 6) == [False, False, True, False, False, False]
    assert (count(record, "verdicts"), count(record, "repeats")) == (1, 2)
    assert record.verdicts.reuse(subject()) is None
    assert add(record, PASSED).is_new
    assert record.verdicts.latest("loans", 2).status == "pass"
    again = [[Verdict.error(f"Obstacle {n}."), subject(snapshot="s2")] for n in range(4)]
    assert alerts_of(record, again) == [False, False, True, False]


def test_a_failed_version_alerts_again_only_for_another_cause(record):
    steps = [
        (failed("income"), subject()),
        (failed("income", check="reversal"), subject(snapshot="s2")),
        (failed("age", "income"), subject(snapshot="s3")),
        (failed("income"), subject(snapshot="s4")),
        (failed("income"), subject(3)),
        (failed("income"), subject(model="cards")),
        (Verdict("warn", (finding(status="warn"),)), subject(4)),
        (failed("income"), subject(None, artifact_hash="a")),
        (failed("income"), subject(None, artifact_hash="b")),
    ]
    assert alerts_of(record, steps) == [True, False, True, False, True, True, False, True, True]
    assert add(record, failed(), subject(5), alert=False).alert is None


def test_continuing_drift_alerts_once(record):
    windows = [
        failed("income", "age"),
        failed("age", "income"),
        ERROR,
        failed("income"),
        failed("region"),
        PASSED,
        failed("income"),
    ]
    steps = [(verdict, window(str(n))) for n, verdict in enumerate(windows)]
    assert alerts_of(record, steps) == [True, False, False, False, True, False, True]
    assert record.verdicts.latest("loans", 2) is None


def test_the_next_step_fits_the_cause(record):
    assert "Mend" in add(record, failed()).alert.next_step
    assert "retrain" in add(record, failed(cause="drifted_data"), window("w")).alert.next_step


def test_when_a_waiver_ends_the_earlier_failure_stands_again(record):
    def now():
        return subject(policy=record.policy("loans", 2))

    blocked = add(record, failed(), now()).stored
    waive(record)
    assert record.verdicts.reuse(now()) is None
    add(record, PASSED, now())
    waive(record, days=None)
    assert [record.verdicts.reuse(now()) for _ in range(2)] == [blocked, blocked]
    assert count(record, "repeats") == 1
    assert record.verdicts.latest("loans", 2) == record.verdicts.history("loans")[-1] == blocked
    assert record.decisions.approve("loans", 2, "anyway").override


def test_a_waiver_holds_for_its_version_until_it_expires(record):
    in_force = record.decisions.waivers_in_force
    one = waive(record)
    assert (in_force("loans", 2), in_force("loans", 3), in_force("cards", 2)) == ([one], [], [])
    assert in_force("loans", 2, at=one.expires_at) == []
    everywhere = waive(record, version=None)
    assert in_force("loans", 3) == [everywhere]
    with pytest.raises(InputError, match="is past"):
        waive(record, days=-1)


def test_the_baseline_is_the_last_approval_else_the_pin(record):
    decisions = record.decisions
    assert decisions.baseline("loans") is None
    assert [decisions.pin("loans", version, "first").version for version in (1, 2)] == [1, 1]
    add(record, PASSED, subject(3))
    assert isinstance(decisions.baseline("loans"), Pin)
    approved = [decisions.approve("loans", version, "fine") for version in (3, 2)]
    assert decisions.baseline("loans") == approved[-1]
    assert [(a.verdict_status, a.override) for a in approved] == [("pass", False), (None, False)]
    assert decisions.approve("loans", 3, "fine", artifact_hash="other files").verdict is None
    with pytest.raises(InputError, match="reason is blank"):
        decisions.approve("loans", 3, " ")


def test_a_decision_that_is_repeated_is_recorded_once(record):
    terms = {"owner": "risk", "expires_at": in_days(7), "reason": "known"}
    for version in (2, 2, 1, 2):
        record.decisions.approve("loans", version, "agreed")
        record.decisions.waive("loans", version, "curve_distance", "income", **terms)
    for decisions in (record.decisions.approvals(), record.decisions.waivers()):
        assert [decision.version for decision in decisions] == [2, 1, 2]


def test_freezing_again_adds_a_row_only_for_news(record):
    def freeze(snapshot, **more):
        return record.snapshots.add("m", snapshot, source="f", target="y", row_count=9, **more)

    first = freeze("s1")
    assert (freeze("s1"), first.independence) == (first, "unverified")
    assert freeze("s1", overlap_rows=0).independence == freeze("s1").independence == "verified"
    second = freeze("s2", overlap_rows=4, accepted_changes=["age is gone"])
    assert (second.independence, second.accepted_changes) == ("overlapping", ["age is gone"])
    assert record.snapshots.current("m") == second
    assert len(record.snapshots.history()) == 3
