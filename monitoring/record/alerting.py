"""When a verdict raises an alert. It is written in the verdict's own transaction."""

import uuid

import sqlalchemy as sa

from whydrift.monitoring.gate.verdict import Finding
from whydrift.monitoring.record.chain import Writer
from whydrift.monitoring.record.outbox import Alert
from whydrift.monitoring.record.schema import alerts, findings, verdicts
from whydrift.monitoring.record.timeline import (
    StoredVerdict,
    error_streak,
    last_entry_with,
    same_check,
)

ERRORS_BEFORE_ALERT = 3


def raise_if_due(
    writer: Writer, verdict: StoredVerdict, finding: Finding, run_url: str | None
) -> Alert | None:
    """Alert on a verdict that was just reached, with ``finding`` as its likeliest cause."""
    if verdict.status == "error":
        kind, due = "error", _keeps_erring(writer.connection, verdict)
    elif verdict.status != "fail":
        return None
    elif verdict.kind == "window":
        kind, due = "drift", _is_new_drift(writer.connection, verdict)
    else:
        kind, due = "failed", _is_new_failure(writer.connection, verdict)
    if not due:
        return None
    row = writer.add(
        alerts,
        # Not the entry number: several records may alert one receiver.
        id=uuid.uuid4().hex[:12],
        kind=kind,
        model=verdict.model,
        version=verdict.version,
        verdict=verdict.entry,
        cause=finding.cause,
        check_name=finding.check,
        feature=finding.feature,
        message=finding.message,
        next_step=finding.next_step,
        run_id=verdict.run_id,
        run_url=run_url,
    )
    return Alert(**row)


def _same_cause(table: sa.Table, verdict: StoredVerdict) -> sa.ColumnElement[bool]:
    # Several checks see one broken feature, and which is the clearest can change.
    if verdict.feature is not None:
        return table.c.feature == verdict.feature
    return table.c.feature.is_(None) & (table.c.check_name == verdict.check_name)


def _alerts_on(verdict: StoredVerdict, kind: str) -> sa.Select[tuple[int]]:
    joined = sa.select(alerts.c.entry).join(verdicts, verdicts.c.entry == alerts.c.verdict)
    return joined.where(same_check(verdict), alerts.c.kind == kind)


def _is_new_failure(connection: sa.Connection, verdict: StoredVerdict) -> bool:
    """One alert per failed version, and another only for another cause."""
    earlier = _alerts_on(verdict, "failed").where(
        verdicts.c.artifact_hash == verdict.artifact_hash, _same_cause(alerts, verdict)
    )
    return connection.scalar(earlier) is None


def _is_new_drift(connection: sa.Connection, verdict: StoredVerdict) -> bool:
    """One alert until a window passes, and another only for a cause not seen meanwhile."""
    since = last_entry_with(connection, verdict, "pass", "warn")
    if connection.scalar(_alerts_on(verdict, "drift").where(alerts.c.entry > since)) is None:
        return True
    seen = (
        sa.select(findings.c.entry)
        .join(verdicts, verdicts.c.entry == findings.c.verdict)
        .where(same_check(verdict), verdicts.c.entry.between(since + 1, verdict.entry - 1))
        .where(findings.c.status == "fail", _same_cause(findings, verdict))
    )
    return connection.scalar(seen) is None


def _keeps_erring(connection: sa.Connection, verdict: StoredVerdict) -> bool:
    """One alert per run of errors. One bad window alerts once, whatever passes in between."""
    count, since = error_streak(connection, verdict)
    told = alerts.c.entry > since
    if verdict.kind == "window":
        told |= alerts.c.verdict == verdict.entry
    earlier = _alerts_on(verdict, "error").where(told)
    return count >= ERRORS_BEFORE_ALERT and connection.scalar(earlier) is None
