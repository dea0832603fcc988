"""Which snapshot each model is checked on, and the calibrations learned on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from whydrift.monitoring.gate.policy import Calibration
from whydrift.monitoring.record.chain import Ledger
from whydrift.monitoring.record.schema import Entry, calibrations, matching, narrowed, snapshots

Independence = Literal["verified", "overlapping", "unverified"]


@dataclass(frozen=True)
class StoredSnapshot(Entry):
    """One freeze. ``snapshot`` is the content hash, and ``details`` is plain data about it."""

    model: str
    snapshot: str
    source: str
    target: str
    row_count: int
    independence: Independence
    overlap_rows: int | None
    accepted_changes: list[str]
    details: dict[str, Any]


@dataclass(frozen=True)
class Snapshots:
    _ledger: Ledger

    def add(
        self,
        model: str,
        snapshot: str,
        *,
        source: str,
        target: str,
        row_count: int,
        overlap_rows: int | None = None,
        accepted_changes: Sequence[str] = (),
        details: Mapping[str, Any] | None = None,
    ) -> StoredSnapshot:
        """Make a snapshot the model's current one. Freezing it again adds no row.

        ``overlap_rows`` counts its training rows beyond chance; None means that is not known.
        """
        independence = {None: "unverified", 0: "verified"}.get(overlap_rows, "overlapping")
        with self._ledger.write() as writer:
            for row in writer.rows(_newest_first(model).limit(1)):
                if row["snapshot"] == snapshot and overlap_rows in (None, row["overlap_rows"]):
                    return StoredSnapshot(**row)
            row = writer.add(
                snapshots,
                model=model,
                snapshot=snapshot,
                source=source,
                target=target,
                row_count=row_count,
                independence=independence,
                overlap_rows=overlap_rows,
                accepted_changes=list(accepted_changes),
                details=dict(details or {}),
            )
        return StoredSnapshot(**row)

    def current(self, model: str) -> StoredSnapshot | None:
        rows = self._ledger.rows(_newest_first(model).limit(1))
        return StoredSnapshot(**rows[0]) if rows else None

    def history(self, model: str | None = None) -> list[StoredSnapshot]:
        """Every freeze, oldest first."""
        return [StoredSnapshot(**row) for row in reversed(self._ledger.rows(_newest_first(model)))]

    def models(self) -> list[str]:
        """The models that have a snapshot."""
        rows = self._ledger.rows(sa.select(snapshots.c.model).distinct())
        return sorted(row["model"] for row in rows)


def _newest_first(model: str | None) -> sa.Select[Any]:
    query = sa.select(snapshots).where(narrowed(snapshots, model=model))
    return query.order_by(snapshots.c.entry.desc())


@dataclass(frozen=True)
class StoredCalibration(Entry):
    """``versions`` are the registered versions it was learned from; none means refits."""

    model: str
    snapshot: str
    basis: str
    digest: str
    reason: str
    versions: list[int]
    calibration: Calibration


@dataclass(frozen=True)
class Calibrations:
    _ledger: Ledger

    def add(
        self,
        model: str,
        snapshot: str,
        calibration: Calibration,
        *,
        versions: Sequence[int] = (),
        reason: str,
    ) -> StoredCalibration:
        """Put a calibration in force for a snapshot, unless it already is."""
        digest = calibration.digest()
        with self._ledger.write() as writer:
            for row in writer.rows(_latest(model=model, snapshot=snapshot)):
                if row["digest"] == digest:
                    return _calibration(row)
            row = writer.add(
                calibrations,
                model=model,
                snapshot=snapshot,
                basis=calibration.basis,
                digest=digest,
                reason=reason,
                versions=[int(version) for version in versions],
                calibration=calibration.to_dict(),
            )
        return _calibration(row)

    def current(self, model: str, snapshot: str | None = None) -> StoredCalibration | None:
        """The snapshot's latest calibration; else the model's, which the gate will set aside."""
        rows = self._ledger.rows(_latest(model=model, snapshot=snapshot))
        rows = rows or self._ledger.rows(_latest(model=model))
        return _calibration(rows[0]) if rows else None

    def get(self, entry: int) -> StoredCalibration:
        return _calibration(self._ledger.rows(_latest(entry=entry))[0])


def _latest(**values: object) -> sa.Select[Any]:
    query = sa.select(calibrations).where(matching(calibrations, **values))
    return query.order_by(calibrations.c.entry.desc()).limit(1)


def _calibration(row: dict[str, Any]) -> StoredCalibration:
    return StoredCalibration(**{**row, "calibration": Calibration.from_dict(row["calibration"])})
