"""Synthetic verdicts and records, made without any model."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from whydrift.monitoring.gate.policy import Calibration, Rule
from whydrift.monitoring.gate.verdict import CheckResult, Finding, Verdict
from whydrift.monitoring.record import Evidence, Subject, open_record

PASSED = Verdict("pass", checks=(CheckResult(check="curve_distance", status="pass", value=0.01),))


def finding(feature="income", check="curve_distance", cause="broken_feature", **more):
    message = f"{feature}: its effect has changed"
    fields = {"status": "fail", "value": 0.3, "threshold": 0.1, "message": message} | more
    return Finding(check=check, feature=feature, cause=cause, **fields)


def failed(*features, **more):
    return Verdict("fail", tuple(finding(name, **more) for name in features or ["income"]))


def subject(version=2, model="loans", **more):
    known = {"artifact_hash": f"artifact-{version}", "baseline_version": 1, "snapshot": "s1"}
    return Subject(model=model, version=version, **(known | more))


def window(name, **more):
    return subject(kind="window", window_hash=name, baseline_version=None, **more)


def add(record, verdict, about=None, *, alert=True, **evidence):
    return record.verdicts.add(about or subject(), verdict, Evidence(**evidence), alert=alert)


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def populate(record):
    """Give every table at least two rows that differ."""
    for index, model in enumerate(["loans", "대출 'x' %s"], start=1):
        record.snapshots.add(
            model, f"s{index}", source="valid.csv", target="y", row_count=900, overlap_rows=0
        )
        record.thresholds.set(Rule("curve_distance", "age", 0.0, 0.1), model=model, reason="why")
        learned = Calibration("basis", 6, {"noise": [0.1, 1e-300]})
        record.calibrations.add(model, f"s{index}", learned, versions=[1], reason="why")
        record.decisions.pin(model, 1, "the lowest version")
        about = subject(model=model, policy=record.policy(model, 2))
        alert = add(record, failed("income", "age", value=-0.0), about).alert
        add(record, PASSED, subject(model=model, snapshot="other"))
        record.verdicts.reuse(about)
        terms = {"owner": "risk", "expires_at": in_days(7), "reason": "known"}
        record.decisions.waive(model, 2, "curve_distance", "income", **terms)
        record.decisions.approve(model, 2, "accepted")
        record.alerts.mark(alert, "json-1", "delivered")
        record.alerts.acknowledge([alert.id], "seen")


def count(record, table):
    with record.ledger.database.read() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) FROM whydrift_{table}").scalar()


def at_once(url, work, workers=8):
    """Run ``work(record)`` in several threads that start together, each with its own connection."""
    start = threading.Barrier(workers)

    def run(_):
        start.wait()
        with open_record(url, "racer") as record:
            return work(record)

    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(run, range(workers)))


def tamper(record, *statements):
    """Run SQL as the database's owner can: with the append-only triggers out of the way."""
    with record.ledger.database.write() as connection:
        run = connection.exec_driver_sql
        if connection.dialect.name == "sqlite":
            for (name,) in run("SELECT name FROM sqlite_master WHERE type = 'trigger'").all():
                run(f"DROP TRIGGER {name}")
        else:
            run("SET LOCAL session_replication_role = replica")
        for statement in statements:
            run(statement)
