"""Verdicts in the order in which they were reached.

An identity is recorded once, but may be reached again, as when a waiver expires and an
earlier failure holds once more. A row of the repeats table marks that moment.
"""

from dataclasses import dataclass, fields
from typing import Any, Literal

import sqlalchemy as sa

from whydrift.monitoring.record.schema import Entry, fetch, matching, repeats, verdicts

Kind = Literal["version", "window"]


@dataclass(frozen=True)
class StoredVerdict(Entry):
    """A verdict's plain columns. ``cause`` to ``message`` are those of its first finding."""

    identity: str
    kind: Kind
    model: str
    version: int | None
    baseline_version: int | None
    status: Literal["baseline", "pass", "warn", "fail", "error"]
    cause: str | None
    check_name: str | None
    feature: str | None
    message: str | None
    artifact_hash: str | None
    baseline_artifact_hash: str | None
    snapshot: str | None
    window_hash: str | None
    settings_hash: str
    policy_hash: str
    method_version: int
    run_id: str | None


SUMMARIES = sa.select(*(verdicts.c[field.name] for field in fields(StoredVerdict)))
LAST_REACHED = sa.func.coalesce(
    sa.select(sa.func.max(repeats.c.entry))
    .where(repeats.c.verdict == verdicts.c.entry)
    .scalar_subquery(),
    verdicts.c.entry,
)


def first(connection: sa.Connection, query: sa.Select[Any]) -> StoredVerdict | None:
    rows = fetch(connection, query.limit(1))
    return StoredVerdict(**rows[0]) if rows else None


def latest_verdict(
    connection: sa.Connection, model: str, version: int | None, kind: Kind = "version"
) -> StoredVerdict | None:
    query = SUMMARIES.where(matching(verdicts, model=model, version=version, kind=kind))
    return first(connection, query.order_by(LAST_REACHED.desc()))


def same_check(verdict: StoredVerdict) -> sa.ColumnElement[bool]:
    """The verdicts of the same kind on the same version."""
    return matching(verdicts, model=verdict.model, version=verdict.version, kind=verdict.kind)


def last_entry_with(connection: sa.Connection, verdict: StoredVerdict, *statuses: str) -> int:
    """When the same check last ended in one of these statuses; 0 if it never did."""
    reached = sa.select(LAST_REACHED).where(same_check(verdict), verdicts.c.status.in_(statuses))
    return max(connection.scalars(reached), default=0)


def error_streak(connection: sa.Connection, verdict: StoredVerdict) -> tuple[int, int]:
    """How often in a row the same check has ended in error, and the entry before that began."""
    since = last_entry_with(connection, verdict, "baseline", "pass", "warn", "fail")
    errors = sa.select(verdicts.c.entry).where(same_check(verdict), verdicts.c.status == "error")
    again = sa.select(repeats.c.entry).where(repeats.c.verdict.in_(errors))
    return sum(entry > since for entry in connection.scalars(errors.union(again))), since
