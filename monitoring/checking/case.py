"""A check in progress, and how it came out."""

from dataclasses import dataclass, field, replace
from typing import Any

from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.profile_store import StoredProfile
from whydrift.monitoring.record import Alert, Evidence, StoredVerdict, Subject
from whydrift.monitoring.registry.versions import ModelVersion

EXIT_STATUSES = {"baseline": 0, "pass": 0, "warn": 0, "fail": 1, "error": 2}


@dataclass
class Case:
    """What a check has learned so far. If a step fails, this much is recorded with the error."""

    version: ModelVersion
    subject: Subject
    evidence: Evidence
    profiles: dict[str, Profile] = field(default_factory=dict)
    series: Any = None
    model_id: str | None = None

    def establish(self, **facts: Any) -> None:
        """Add to what decides the verdict."""
        self.subject = replace(self.subject, **facts)

    def attach(self, **facts: Any) -> None:
        """Add to what is kept with the verdict."""
        self.evidence = replace(self.evidence, **facts)

    def add_profile(self, role: str, stored: StoredProfile) -> None:
        self.profiles[role] = stored.profile
        self.attach(profiles={**self.evidence.profiles, role: stored.reference})


@dataclass(frozen=True)
class Outcome:
    """A recorded verdict. Unless ``is_new``, an earlier check had reached it already."""

    stored: StoredVerdict
    verdict: Verdict
    evidence: Evidence
    is_new: bool
    alert: Alert | None = None

    @property
    def status(self) -> str:
        return self.stored.status

    @property
    def title(self) -> str:
        """Such as "loans version 3"."""
        if self.stored.version is None:
            return f"{self.stored.model} from {self.evidence.source}"
        return f"{self.stored.model} version {self.stored.version}"

    def exit_status(self, *, strict: bool = False) -> int:
        """With ``strict``, a warning counts as a failure."""
        return 1 if strict and self.status == "warn" else EXIT_STATUSES[self.status]

    def to_dict(self) -> dict[str, Any]:
        stored = self.stored
        findings = [
            {**finding.to_dict(), "next_step": finding.next_step}
            for finding in self.verdict.findings
        ]
        return {
            "model": stored.model,
            "version": stored.version,
            "status": stored.status,
            "baseline": stored.baseline_version,
            "baseline_reason": self.evidence.baseline_reason,
            "snapshot": stored.snapshot,
            "window": stored.window_hash,
            "findings": findings,
            "notes": list(self.verdict.notes),
            "calibrated": self.verdict.calibrated,
            "run_id": stored.run_id,
            "run_url": self.evidence.run_url,
            "entry": stored.entry,
            "new": self.is_new,
            "alert": self.alert and self.alert.id,
        }
