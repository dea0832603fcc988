"""The record, opened."""

from typing import Self

import sqlalchemy as sa

from whydrift.monitoring.record.chain import HEAD_TAG, ORIGIN_TAG, Head, Ledger, read_head
from whydrift.monitoring.record.database import Database
from whydrift.monitoring.record.decisions import Decisions
from whydrift.monitoring.record.outbox import Alerts
from whydrift.monitoring.record.pinning import PinnedPolicy
from whydrift.monitoring.record.schema import chain
from whydrift.monitoring.record.snapshots import Calibrations, Snapshots
from whydrift.monitoring.record.thresholds import Thresholds
from whydrift.monitoring.record.upgrade import upgrade
from whydrift.monitoring.record.verdicts import Verdicts


class Record:
    """Groups of operations on one database. Each is one transaction, and safe across threads."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.snapshots = Snapshots(ledger)
        self.thresholds = Thresholds(ledger)
        self.calibrations = Calibrations(ledger)
        self.verdicts = Verdicts(ledger)
        self.decisions = Decisions(ledger)
        self.alerts = Alerts(ledger)

    def policy(
        self, model: str, version: int | None = None, snapshot: str | None = None
    ) -> PinnedPolicy:
        """The thresholds, calibration and waivers in force for a version, now."""
        return PinnedPolicy(
            thresholds=tuple(self.thresholds.current(model)),
            calibration=self.calibrations.current(model, snapshot),
            waivers=tuple(self.decisions.waivers_in_force(model, version)),
        )

    def head(self) -> Head:
        """The end of the chain, to be kept outside the database."""
        with self.ledger.database.read() as connection:
            return read_head(connection)

    def origin(self) -> str | None:
        """The first entry's hash, which tells this record from others. None while it is empty."""
        rows = self.ledger.rows(sa.select(chain.c.hash).where(chain.c.entry == 1))
        return rows[0]["hash"] if rows else None

    def run_tags(self, head: Head) -> dict[str, str]:
        """The tags with which an MLflow run vouches for the record up to ``head``."""
        return {HEAD_TAG: str(head), ORIGIN_TAG: self.origin() or ""}

    def close(self) -> None:
        self.ledger.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_record(url: str, actor: str = "unknown") -> Record:
    """Open the record at a SQLAlchemy URL, creating or migrating it. Rows get ``actor``'s name."""
    record = Record(Ledger(Database(url), actor))
    try:
        upgrade(record.ledger.database)
    except BaseException:
        record.close()
        raise
    return record
