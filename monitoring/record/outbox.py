"""Alerts, who has acknowledged them, and where each has been delivered."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from whydrift.explainers.errors import InputError
from whydrift.monitoring.record.chain import Ledger
from whydrift.monitoring.record.schema import (
    Entry,
    acknowledgements,
    alerts,
    deliveries,
    fetch,
    matching,
    narrowed,
)

Outcome = Literal["queued", "failed", "delivered", "dropped"]

# Prefect's two places in the outbox, beside the receivers that people read.
EVENT = "prefect:event"
RETRAINING = "prefect:retraining"

# In place of an alert, in the row that tells since when a receiver is owed every alert.
_FIRST_SEEN = ""
_IS_OPEN = alerts.c.id.not_in(sa.select(acknowledgements.c.alert))


@dataclass(frozen=True)
class Alert(Entry):
    """``id`` stays the same in every delivery; ``verdict`` is the verdict's entry."""

    id: str
    kind: Literal["failed", "drift", "error"]
    model: str
    version: int | None
    verdict: int
    cause: str
    check_name: str
    feature: str | None
    message: str
    next_step: str
    run_id: str | None
    run_url: str | None


@dataclass(frozen=True)
class Acknowledgement(Entry):
    alert: str
    reason: str | None


@dataclass(frozen=True)
class Delivery(Entry):
    alert: str
    receiver: str
    outcome: Outcome
    detail: str | None


@dataclass(frozen=True)
class Alerts:
    _ledger: Ledger

    def history(self, model: str | None = None) -> list[Alert]:
        """Every alert, oldest first."""
        return self._alerts(narrowed(alerts, model=model))

    def open(self, model: str | None = None) -> list[Alert]:
        """The alerts that nobody has acknowledged, oldest first."""
        return self._alerts(narrowed(alerts, model=model), _IS_OPEN)

    def acknowledge(self, ids: Sequence[str], reason: str | None = None) -> list[Acknowledgement]:
        """Close alerts, all or none. One that is closed already keeps its acknowledgement."""
        done = []
        with self._ledger.write() as writer:
            for alert in dict.fromkeys(ids):
                if not writer.rows(sa.select(alerts.c.id).where(alerts.c.id == alert)):
                    raise InputError(f"There is no alert {alert!r}. See `whydrift alerts list`.")
                earlier = writer.rows(_select(acknowledgements, acknowledgements.c.alert == alert))
                done += earlier or [writer.add(acknowledgements, alert=alert, reason=reason)]
        return [Acknowledgement(**row) for row in done]

    def acknowledgements(self) -> dict[str, Acknowledgement]:
        """By alert id."""
        rows = self._ledger.rows(_select(acknowledgements))
        return {row["alert"]: Acknowledgement(**row) for row in rows}

    def deliveries(self, receiver: str | None = None) -> list[Delivery]:
        """Every change in the state of a delivery, oldest first."""
        of_alerts = deliveries.c.alert != _FIRST_SEEN
        query = _select(deliveries, of_alerts, narrowed(deliveries, receiver=receiver))
        return [Delivery(**row) for row in self._ledger.rows(query)]

    def address(self, receivers: Collection[str]) -> None:
        """Queue open alerts for all their receivers before any is sent, so a crash skips none."""
        with self._ledger.database.read() as connection:
            if not _unaddressed(connection, receivers):
                return
        with self._ledger.write() as writer:
            for alert, receiver in _unaddressed(writer.connection, receivers):
                writer.append(deliveries, alert=alert, receiver=receiver, outcome="queued")

    def pending(self, receiver: str) -> list[Alert]:
        """What a receiver is still owed, oldest first. Prefect is owed every failure."""
        theirs = sa.select(deliveries.c.alert).where(deliveries.c.receiver == receiver)
        settled = theirs.where(deliveries.c.outcome.in_(("delivered", "dropped")))
        if receiver in (EVENT, RETRAINING):
            return self._alerts(alerts.c.id.not_in(settled), alerts.c.kind != "error")
        return self._alerts(alerts.c.id.not_in(settled), alerts.c.id.in_(theirs), _IS_OPEN)

    def sending_to(self, receiver: str) -> AbstractContextManager[bool]:
        """Claim a receiver, if no other process is sending to it."""
        return self._ledger.database.try_lock(receiver.replace(":", "-"))

    def mark(
        self, alert: Alert, receiver: str, outcome: Outcome, detail: str | None = None
    ) -> None:
        """Note how a delivery went. A receiver that stays down adds no further rows."""
        values = {"alert": alert.id, "receiver": receiver, "outcome": outcome, "detail": detail}
        with self._ledger.write() as writer:
            if not writer.rows(_select(deliveries, matching(deliveries, **values))):
                writer.append(deliveries, **values)

    def _alerts(self, *conditions: sa.ColumnElement[bool]) -> list[Alert]:
        return [Alert(**row) for row in self._ledger.rows(_select(alerts, *conditions))]


def _select(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    return sa.select(table).where(*conditions).order_by(table.c.entry)


def _unaddressed(connection: sa.Connection, receivers: Collection[str]) -> list[tuple[str, str]]:
    """A receiver is owed what was raised since it was first seen, and what nobody has got.

    So a new receiver, or a new token for an old one, does not get the whole past again.
    """
    first_seen: dict[str, int] = {}
    addressed: dict[str, set[str]] = defaultdict(set)
    received = set()
    to_people = deliveries.c.receiver.not_in((EVENT, RETRAINING))
    for row in connection.execute(_select(deliveries, to_people)):
        first_seen.setdefault(row.receiver, row.entry)
        addressed[row.alert].add(row.receiver)
        if row.outcome == "delivered":
            received.add(row.alert)
    open_alerts = sa.select(alerts.c.id, alerts.c.entry).where(_IS_OPEN).order_by(alerts.c.entry)
    return [(_FIRST_SEEN, receiver) for receiver in receivers if receiver not in first_seen] + [
        (alert["id"], receiver)
        for alert in fetch(connection, open_alerts)
        for receiver in receivers
        if receiver not in addressed[alert["id"]]
        and (
            alert["id"] not in received or first_seen.get(receiver, alert["entry"]) < alert["entry"]
        )
    ]
