"""Verdicts: each identity once, with all that a report or a replay needs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import sqlalchemy as sa

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.plain import digest_of, fields_of
from whydrift.monitoring.gate.settings import METHOD_VERSION, Settings
from whydrift.monitoring.gate.verdict import Finding, Verdict
from whydrift.monitoring.record.alerting import ERRORS_BEFORE_ALERT, raise_if_due
from whydrift.monitoring.record.chain import Head, Ledger, Writer
from whydrift.monitoring.record.outbox import Alert
from whydrift.monitoring.record.pinning import PinnedPolicy, load_policy
from whydrift.monitoring.record.schema import findings, matching, narrowed, repeats, verdicts
from whydrift.monitoring.record.timeline import (
    LAST_REACHED,
    SUMMARIES,
    Kind,
    StoredVerdict,
    error_streak,
    first,
    latest_verdict,
)

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Subject:
    """All that decides a verdict. What an error kept from being known stays None.

    ``version`` is None for a model that is not registered. A subject of kind ``"window"``
    is one version on fresh data, and has no baseline.
    """

    model: str
    version: int | None
    kind: Kind = "version"
    artifact_hash: str | None = None
    baseline_version: int | None = None
    baseline_artifact_hash: str | None = None
    snapshot: str | None = None
    window_hash: str | None = None
    seed: int = 0
    settings: Settings = field(default_factory=Settings)
    policy: PinnedPolicy = field(default_factory=PinnedPolicy)

    def columns(self) -> dict[str, Any]:
        plain = dict(vars(self))
        del plain["settings"], plain["policy"], plain["seed"]
        plain |= {
            "settings_hash": self.settings.digest(),
            "policy_hash": self.policy.digest(),
            "method_version": METHOD_VERSION,
        }
        return {"identity": digest_of([plain, self.seed]), **plain}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What was known when a verdict was reached, so that its report needs no model.

    Attributes:
        source: The model's URI or folder, without credentials.
        window_source: Where fresh data came from, likewise.
        baseline_reason: Why that baseline was used, in words.
        tags: The registered model's MLflow tags, and over them the version's.
        profiles: By role (``"candidate"``, ``"baseline"``), the ``path`` of a profile under
            the storage URL and the ``sha256`` of its bytes.
        run_artifacts: The SHA-256 of each file logged to the MLflow run, by its path there.
        extras: Any further plain data, such as a series of windows.
    """

    run_id: str | None = None
    run_url: str | None = None
    source: str | None = None
    window_source: str | None = None
    baseline_reason: str | None = None
    description: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    aliases: Sequence[str] = field(default_factory=list)
    baseline_aliases: Sequence[str] = field(default_factory=list)
    libraries: Mapping[str, str] = field(default_factory=dict)
    profiles: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    run_artifacts: Mapping[str, str] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Recorded:
    """The outcome of `Verdicts.add`. Unless ``is_new``, another check's row stands."""

    stored: StoredVerdict
    is_new: bool
    alert: Alert | None
    head: Head


@dataclass(frozen=True)
class FullVerdict:
    stored: StoredVerdict
    subject: Subject
    verdict: Verdict
    evidence: Evidence


@dataclass(frozen=True)
class Verdicts:
    _ledger: Ledger

    def reuse(self, subject: Subject) -> StoredVerdict | None:
        """The verdict already reached on a subject, which is now its version's latest again.

        An error is never reused: the check is to be tried again.
        """
        with self._ledger.database.read() as connection:
            stored = first(connection, _settled(subject.columns()["identity"]))
            if stored is None or not _is_overtaken(connection, stored):
                return stored
        with self._ledger.write() as writer:
            _reach_again(writer, stored)
        return stored

    def add(
        self, subject: Subject, verdict: Verdict, evidence: Evidence, *, alert: bool = True
    ) -> Recorded:
        """Record a verdict and, if one is due and ``alert`` allows, its alert: both or neither."""
        columns = subject.columns()
        cause = _likeliest_cause(verdict)
        with self._ledger.write() as writer:
            stored = first(writer.connection, _settled(columns["identity"]))
            if stored is None and cause and verdict.status == "error":
                same = matching(verdicts, model=subject.model, identity=columns["identity"])
                query = SUMMARIES.where(same, verdicts.c.message == cause.message)
                stored = first(writer.connection, query)
            is_new = stored is None
            if stored is None:
                stored = _append(writer, subject, verdict, evidence)
            else:
                _reach_again(writer, stored)
            raised = None
            if alert and cause and (is_new or stored.status == "error"):
                run_url = evidence.run_url if is_new else None
                raised = raise_if_due(writer, stored, cause, run_url)
            return Recorded(stored, is_new, raised, writer.head)

    def latest(
        self, model: str, version: int | None, kind: Kind = "version"
    ) -> StoredVerdict | None:
        """The verdict last reached on a version."""
        with self._ledger.database.read() as connection:
            return latest_verdict(connection, model, version, kind)

    def history(
        self, model: str | None = None, version: int | None = None, kind: Kind | None = None
    ) -> list[StoredVerdict]:
        """Verdicts in the order in which they were last reached; None narrows nothing."""
        query = SUMMARIES.where(narrowed(verdicts, model=model, version=version, kind=kind))
        return [StoredVerdict(**row) for row in self._ledger.rows(query.order_by(LAST_REACHED))]

    def load(self, entry: int) -> FullVerdict:
        """All that was recorded of a verdict."""
        rows = self._ledger.rows(sa.select(verdicts).where(verdicts.c.entry == entry))
        if not rows:
            raise InputError(f"Entry {entry} of the record is not a verdict. Check the number.")
        row = rows[0]
        evidence = fields_of(row.pop("evidence"), "verdict's evidence", FORMAT)
        subject = Subject(
            seed=evidence.pop("seed"),
            settings=Settings.from_dict(row.pop("settings")),
            policy=load_policy(self._ledger, row.pop("policy")),
            **{name: row[name] for name in Subject.__dataclass_fields__ if name in row},
        )
        verdict = Verdict.from_dict(row.pop("verdict"))
        return FullVerdict(StoredVerdict(**row), subject, verdict, Evidence(**evidence))

    def evidence(self, model: str | None = None) -> dict[int, Evidence]:
        """The evidence of many verdicts at once, by their entries, oldest first."""
        query = sa.select(verdicts.c.entry, verdicts.c.evidence).order_by(verdicts.c.entry)
        found = {}
        for row in self._ledger.rows(query.where(narrowed(verdicts, model=model))):
            evidence = fields_of(row["evidence"], "verdict's evidence", FORMAT)
            del evidence["seed"]
            found[row["entry"]] = Evidence(**evidence)
        return found


def column_status(subject: Subject, verdict: Verdict) -> str:
    """A verdict's status in the record, where a baseline that fails nothing is called so."""
    is_baseline = subject.version is not None and subject.version == subject.baseline_version
    return "baseline" if is_baseline and verdict.status in ("pass", "warn") else verdict.status


def _settled(identity: str) -> sa.Select[Any]:
    # Spelled as in the partial index, which a bound parameter would not match.
    return SUMMARIES.where(verdicts.c.identity == identity, sa.text("status <> 'error'"))


def _likeliest_cause(verdict: Verdict) -> Finding | None:
    """The first finding that accounts for the status."""
    decisive = (finding for finding in verdict.findings if finding.status == verdict.status)
    return next(decisive, None)


def _compact(verdict: Verdict) -> dict[str, Any]:
    """Checks are most of the record's bytes, and half of their fields are empty."""
    plain = verdict.to_dict()
    plain["checks"] = [
        {name: value for name, value in check.items() if value is not None}
        for check in plain["checks"]
    ]
    return plain


def _is_overtaken(connection: sa.Connection, stored: StoredVerdict) -> bool:
    # Looking at an old window again says nothing about the present.
    if stored.kind == "window":
        return False
    return latest_verdict(connection, stored.model, stored.version) != stored


def _reach_again(writer: Writer, stored: StoredVerdict) -> None:
    """Add a repeat only where it tells something, so that a schedule cannot fill the record."""
    if stored.status == "error":
        telling = error_streak(writer.connection, stored)[0] < ERRORS_BEFORE_ALERT
    else:
        telling = _is_overtaken(writer.connection, stored)
    if telling:
        writer.append(repeats, verdict=stored.entry)


def _append(
    writer: Writer, subject: Subject, verdict: Verdict, evidence: Evidence
) -> StoredVerdict:
    cause = _likeliest_cause(verdict)
    entry = writer.append(
        verdicts,
        **subject.columns(),
        status=column_status(subject, verdict),
        cause=cause and cause.cause,
        check_name=cause and cause.check,
        feature=cause and cause.feature,
        message=cause and cause.message,
        run_id=evidence.run_id,
        settings=subject.settings.to_dict(),
        policy=subject.policy.to_dict(),
        evidence={"format": FORMAT, "seed": subject.seed, **asdict(evidence)},
        verdict=_compact(verdict),
    )
    for position, finding in enumerate(verdict.findings, start=1):
        shared = {name: value for name, value in vars(finding).items() if name in findings.c}
        writer.append(
            findings, verdict=entry, position=position, check_name=finding.check, **shared
        )
    return StoredVerdict(**writer.rows(SUMMARIES.where(verdicts.c.entry == entry))[0])
