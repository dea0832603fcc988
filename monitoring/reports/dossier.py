"""All that a report says, read from the record and from the profiles that it vouches for."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import CheckResult, Verdict
from whydrift.monitoring.record import FullVerdict, Head, Record, StoredSnapshot, StoredVerdict
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.excerpt import altered
from whydrift.monitoring.reports.standing import Standing
from whydrift.monitoring.workspace import Workspace

#: How many versions a plot of drift over versions shows.
RECENT_VERSIONS = 12


class Dossier:
    """One verdict with its surroundings. ``damage`` says what could not be trusted or found."""

    def __init__(self, workspace: Workspace, entry: int) -> None:
        self.workspace, self.record = workspace, workspace.record
        self.now = datetime.now(UTC)
        self.full = self.record.verdicts.load(entry)
        self.stored, self.subject = self.full.stored, self.full.subject
        self.verdict, self.evidence = self.full.verdict, self.full.evidence
        self.standing = Standing.of(self.record, self.full, self.now)
        self.freezes = self.record.snapshots.history(self.stored.model)
        self.decided = self.record.decisions.approvals(self.stored.model)
        self.history = self.record.verdicts.history(self.stored.model)
        # Read last, so that it covers all that was read before.
        self.head: Head = self.record.head()
        self.damage: list[str] = []
        self.altered = altered(self.record, self._cited_entries())
        if self.altered:
            self.damage.append(
                f"The record was altered at entry {words.listed(self.altered)}, on which this "
                "report rests. Run `whydrift verify`."
            )
        self.baseline, self.candidate = map(self._profile, ("baseline", "candidate"))

    @property
    def is_fresh(self) -> bool:
        return self.stored.kind == "window"

    @property
    def is_comparison(self) -> bool:
        return self.stored.baseline_version not in (None, self.stored.version)

    @property
    def name(self) -> str:
        return words.version_name(self.stored.version)

    @property
    def names(self) -> tuple[str, str]:
        """What figures and columns call the two versions."""
        own = "Candidate" if self.stored.version is None else words.capital(self.name)
        return f"Version {self.stored.baseline_version} (baseline)", own

    @property
    def profiles(self) -> dict[str, Profile]:
        """By name, the baseline first."""
        pairs = zip(self.names, (self.baseline, self.candidate), strict=True)
        return {name: profile for name, profile in pairs if profile}

    @cached_property
    def snapshot(self) -> StoredSnapshot | None:
        """The freeze as it was known when the verdict was reached."""
        same = [row for row in self.freezes if row.snapshot == self.stored.snapshot]
        return next((row for row in same[::-1] if row.entry < self.stored.entry), None)

    @cached_property
    def recent(self) -> list[FullVerdict]:
        """The last verdict on each of the versions that lead up to this one."""
        latest = latest_by_version(self.history)
        if self.stored.version is not None and not self.is_fresh:
            latest = {n: v for n, v in latest.items() if n < self.stored.version}
            latest[self.stored.version] = self.stored
        return load_recent(self.record, latest)

    def checks_about(self, topic: str) -> list[CheckResult]:
        """The checks whose names hold a word, such as "score"."""
        return [check for check in self.verdict.checks if topic in check.check]

    def _profile(self, role: str) -> Profile | None:
        if role not in self.evidence.profiles:
            return None
        try:
            return self.workspace.profiles.load(self.evidence.profiles[role])
        except WhydriftError:
            self.damage.append(
                f"The {role}'s stored measurements ({self.evidence.profiles[role]['path']}) are "
                "missing, altered or out of reach, so this report lacks them. Check "
                "WHYDRIFT_STORAGE_URL, or restore the file from a backup."
            )
            return None

    def _cited_entries(self) -> set[int]:
        policy, standing = self.subject.policy, self.standing
        limits = (policy.calibration, *policy.thresholds, *policy.waivers)
        rows = (self.stored, self.snapshot, *limits, *standing.waivers, *self.decided)
        return {row.entry for row in rows if row}


@dataclass(frozen=True)
class Drift:
    """The feature whose curve lies furthest from the baseline's."""

    feature: str = ""
    distance: float | None = None


def largest_drift(verdict: Verdict) -> Drift:
    found = [
        Drift(check.feature or "", check.value)
        for check in verdict.checks
        if check.check == "curve_distance" and check.segment is None and check.value
    ]
    return max(found, key=lambda drift: drift.distance or 0, default=Drift())


def latest_by_version(history: list[StoredVerdict]) -> dict[int, StoredVerdict]:
    return {v.version: v for v in history if v.kind == "version" and v.version is not None}


def load_recent(record: Record, latest: dict[int, StoredVerdict]) -> list[FullVerdict]:
    return [record.verdicts.load(latest[n].entry) for n in sorted(latest)[-RECENT_VERSIONS:]]
