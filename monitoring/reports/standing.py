"""Where a verdict stands today: what was decided about it, and what has overtaken it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from whydrift.monitoring.gate.verdict import Finding
from whydrift.monitoring.record import (
    Approval,
    FullVerdict,
    Record,
    StoredVerdict,
    StoredWaiver,
)


def approvals_of(stored: StoredVerdict, approvals: Iterable[Approval]) -> list[Approval]:
    """A version can be deleted and registered again, so its number alone does not tell."""
    return [
        approval
        for approval in approvals
        if approval.version == stored.version
        and len({approval.artifact_hash, stored.artifact_hash} - {None}) < 2
    ]


def decision_on(stored: StoredVerdict, approvals: Iterable[Approval]) -> str:
    """The status of a version's sign-off; empty if it has none."""
    overrides = [approval.override for approval in approvals_of(stored, approvals)]
    return "override" if any(overrides) else "approved" if overrides else ""


@dataclass(frozen=True)
class Standing:
    """
    Attributes:
        siblings: The verdicts of the same kind on the same version, as last reached.
        approvals: The sign-offs of this version's files, oldest first.
        waivers: Every waiver ever given for this version, and ``in_force`` those that hold now.
    """

    full: FullVerdict
    siblings: list[StoredVerdict]
    approvals: list[Approval]
    waivers: list[StoredWaiver]
    in_force: list[StoredWaiver]

    @classmethod
    def of(cls, record: Record, full: FullVerdict, now: datetime) -> Self:
        stored, decisions = full.stored, record.decisions
        return cls(
            full,
            [
                other
                for other in record.verdicts.history(stored.model, stored.version, stored.kind)
                # Unregistered models have nothing but their files in common.
                if other.version == stored.version
                and (stored.version is not None or other.artifact_hash == stored.artifact_hash)
            ],
            approvals_of(stored, decisions.approvals(stored.model)),
            [w for w in decisions.waivers(stored.model) if w.version in (None, stored.version)],
            decisions.waivers_in_force(stored.model, stored.version, now),
        )

    @property
    def later(self) -> StoredVerdict | None:
        """The verdict that has taken this one's place."""
        return None if self.siblings[-1].entry == self.full.stored.entry else self.siblings[-1]

    @property
    def earlier_failure(self) -> StoredVerdict | None:
        """The last time that the same version failed, if it now does not."""
        stored = self.full.stored
        if stored.kind == "window" or stored.status == "fail":
            return None
        failed = [v for v in self.siblings if v.status == "fail" and v.entry < stored.entry]
        return failed[-1] if failed else None

    @property
    def override(self) -> Approval | None:
        """The sign-off that let this very verdict's failure or error through."""
        entry = self.full.stored.entry
        return next((a for a in self.approvals[::-1] if a.override and a.verdict == entry), None)

    @property
    def lapsed(self) -> list[Finding]:
        """Findings that were waived then, and are no longer."""
        findings = self.full.verdict.findings
        return [f for f in findings if f.status == "waived" and not self.waiver_of(f)]

    def waiver_of(self, finding: Finding) -> StoredWaiver | None:
        key = finding.check, finding.feature
        return next((w for w in self.in_force if (w.check_name, w.feature) == key), None)

    def state_of(self, waiver: StoredWaiver) -> str:
        if waiver.expires_at <= waiver.recorded_at:
            return "a withdrawal"
        if waiver in self.in_force:
            return "in force"
        ended = any(
            (other.version, other.check_name, other.feature)
            == (waiver.version, waiver.check_name, waiver.feature)
            and waiver.entry < other.entry
            and other.recorded_at < waiver.expires_at
            for other in self.waivers
        )
        return "ended early" if ended else "expired"
