"""What people decided: baselines, approvals and waivers."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.policy import Waiver, check_named
from whydrift.monitoring.record.chain import Ledger, Writer, stated
from whydrift.monitoring.record.schema import Entry, approvals, baselines, narrowed, waivers
from whydrift.monitoring.record.timeline import latest_verdict


@dataclass(frozen=True)
class Pin(Entry):
    """A model's first baseline."""

    model: str
    version: int
    reason: str


@dataclass(frozen=True)
class Approval(Entry):
    """A sign-off. It is an ``override`` if the verdict then was a failure or an error."""

    model: str
    version: int
    artifact_hash: str | None
    verdict: int | None
    verdict_status: str | None
    override: bool
    reason: str


@dataclass(frozen=True)
class StoredWaiver(Entry):
    """One waived finding, of one version or, if ``version`` is None, of all."""

    model: str
    version: int | None
    check_name: str
    feature: str | None
    owner: str
    expires_at: datetime
    reason: str

    @property
    def waiver(self) -> Waiver:
        expires = self.expires_at.isoformat()
        return Waiver(self.check_name, self.feature, self.owner, self.reason, expires)


@dataclass(frozen=True)
class Decisions:
    _ledger: Ledger

    def baseline(self, model: str) -> Approval | Pin | None:
        """The last approval, else the pin. With neither, call `pin`."""
        if approved := self.approvals(model):
            return approved[-1]
        return next((Pin(**row) for row in self._ledger.rows(_of(baselines, model))), None)

    def pin(self, model: str, version: int, reason: str) -> Pin:
        """Pin the first baseline. This happens once: a pin that exists is returned instead."""
        with self._ledger.write() as writer:
            if pinned := writer.rows(_of(baselines, model)):
                return Pin(**pinned[0])
            return Pin(**writer.add(baselines, model=model, version=version, reason=reason))

    def approve(
        self, model: str, version: int, reason: str, *, artifact_hash: str | None = None
    ) -> Approval:
        """Sign a version off, which makes it the baseline. Saying so again adds no row."""
        reason = stated(reason, "reason")
        with self._ledger.write() as writer:
            verdict = latest_verdict(writer.connection, model, version)
            # A model can be deleted and registered again under the same name and number.
            if verdict and artifact_hash and verdict.artifact_hash not in (None, artifact_hash):
                verdict = None
            row = _add_once(
                writer,
                approvals,
                model=model,
                version=version,
                artifact_hash=artifact_hash or (verdict and verdict.artifact_hash),
                verdict=verdict and verdict.entry,
                verdict_status=verdict and verdict.status,
                override=verdict is not None and verdict.status in ("fail", "error"),
                reason=reason,
            )
        return Approval(**row)

    def approvals(self, model: str | None = None) -> list[Approval]:
        """Oldest first."""
        return [Approval(**row) for row in self._ledger.rows(_of(approvals, model))]

    def waive(
        self,
        model: str,
        version: int | None,
        check: str,
        feature: str | None,
        *,
        owner: str,
        expires_at: datetime | None,
        reason: str,
    ) -> StoredWaiver:
        """Waive one finding, in place of any earlier waiver of it. No expiry withdraws it."""
        check_named(check)
        with self._ledger.write() as writer:
            if expires_at is not None and expires_at <= writer.now:
                raise InputError(f"The expiry {expires_at:%Y-%m-%d %H:%M %Z} is past. Move it on.")
            row = _add_once(
                writer,
                waivers,
                model=model,
                version=version,
                check_name=check,
                feature=feature,
                owner=stated(owner, "owner"),
                expires_at=expires_at or writer.now,
                reason=stated(reason, "reason"),
            )
        return StoredWaiver(**row)

    def waivers(self, model: str | None = None) -> list[StoredWaiver]:
        """Every waiver ever given, oldest first."""
        return [StoredWaiver(**row) for row in self._ledger.rows(_of(waivers, model))]

    def waivers_in_force(
        self, model: str, version: int | None, at: datetime | None = None
    ) -> list[StoredWaiver]:
        now = at or datetime.now(UTC)
        latest = {
            (row.version, row.check_name, row.feature): row
            for row in self.waivers(model)
            if row.version in (None, version)
        }
        # A withdrawal expires as it is written, by a clock that may be ahead of ours.
        return [row for row in latest.values() if row.expires_at > max(now, row.recorded_at)]


def _add_once(writer: Writer, table: sa.Table, **values: Any) -> dict[str, Any]:
    """A command that is run again after a crash must not decide twice."""
    newest = _of(table, values["model"]).order_by(None).order_by(table.c.entry.desc()).limit(1)
    for row in writer.rows(newest):
        if row.items() >= {**values, "actor": writer.actor}.items():
            return row
    return writer.add(table, **values)


def _of(table: sa.Table, model: str | None) -> sa.Select[Any]:
    return sa.select(table).where(narrowed(table, model=model)).order_by(table.c.entry)
