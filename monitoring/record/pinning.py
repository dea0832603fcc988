"""A policy as the record holds it: with the rows that say who set each part, when and why."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.gate.plain import digest_of, fields_of
from whydrift.monitoring.gate.policy import Policy, default_rule
from whydrift.monitoring.record import schema
from whydrift.monitoring.record.chain import Ledger
from whydrift.monitoring.record.decisions import StoredWaiver
from whydrift.monitoring.record.snapshots import Calibrations, StoredCalibration
from whydrift.monitoring.record.thresholds import Threshold

FORMAT = 1


def _defaults() -> list[dict[str, Any]]:
    return [default_rule(name).to_dict() for name, check in CHECKS.items() if not check.declared]


@dataclass(frozen=True)
class PinnedPolicy:
    """``defaults`` are the built-in rules of the release that judged, as plain data."""

    thresholds: tuple[Threshold, ...] = ()
    calibration: StoredCalibration | None = None
    waivers: tuple[StoredWaiver, ...] = ()
    defaults: list[dict[str, Any]] = field(default_factory=_defaults)

    @cached_property
    def policy(self) -> Policy:
        """What the gate takes."""
        return Policy(
            rules=tuple(threshold.rule for threshold in self.thresholds),
            calibration=self.calibration.calibration if self.calibration else None,
            waivers=tuple(waiver.waiver for waiver in self.waivers),
        )

    def digest(self) -> str:
        """Equal for policies that judge alike, whoever wrote their rows."""
        # A calibration is large, and its digest is stored.
        rest = Policy(self.policy.rules, None, self.policy.waivers).digest()
        return digest_of([rest, self.calibration and self.calibration.digest, self.defaults])

    def to_dict(self) -> dict[str, Any]:
        """Rows never change, so their entry numbers are enough."""
        return {
            "format": FORMAT,
            "thresholds": [threshold.entry for threshold in self.thresholds],
            "calibration": self.calibration and self.calibration.entry,
            "waivers": [waiver.entry for waiver in self.waivers],
            "defaults": self.defaults,
        }


def load_policy(ledger: Ledger, data: dict[str, Any]) -> PinnedPolicy:
    pinned = fields_of(data, "pinned policy", FORMAT)

    def rows(table: sa.Table, entries: list[int]) -> list[dict[str, Any]]:
        found = ledger.rows(sa.select(table).where(table.c.entry.in_(entries)))
        position = {entry: index for index, entry in enumerate(entries)}
        return sorted(found, key=lambda row: position[row["entry"]])

    return PinnedPolicy(
        thresholds=tuple(Threshold(**row) for row in rows(schema.thresholds, pinned["thresholds"])),
        calibration=pinned["calibration"] and Calibrations(ledger).get(pinned["calibration"]),
        waivers=tuple(StoredWaiver(**row) for row in rows(schema.waivers, pinned["waivers"])),
        defaults=pinned["defaults"],
    )
