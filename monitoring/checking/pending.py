"""Which versions lack a current verdict. Finding out loads no model."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.monitoring.checking.measuring import current_snapshot_hash
from whydrift.monitoring.checking.recording import RUN_TAG
from whydrift.monitoring.checking.sequence import Reference, reference
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.record import RecordError, StoredVerdict, Subject
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace


@dataclass(frozen=True)
class Job:
    """One version to check. It holds ids alone, so it may travel to a worker."""

    model: str
    version: int | None
    alert: bool = True


def models_to_watch(workspace: Workspace) -> list[str]:
    """The models that have a snapshot. A run that watches nothing must not look like a pass."""
    if models := workspace.record.snapshots.models():
        return models
    registry = workspace.registry
    remedy = "Freeze one first: whydrift freeze MODEL FILE --target COLUMN"
    if not registry.names():
        connection = registry.connection
        remedy = f"Nor has MLflow at {connection.address} any model. {connection.hint()}"
    raise InputError(f"No model has a snapshot. {remedy}")


def pending_versions(workspace: Workspace, name: str, settings: Settings) -> list[Job]:
    """The versions from the baseline on that have no verdict under today's conditions."""
    versions = workspace.registry.versions(name)
    snapshot = current_snapshot_hash(workspace, name)
    if not versions:
        return []
    verdicts = workspace.record.verdicts.history(name, kind="version")
    newest = versions[-1]
    try:
        with reference(workspace, name, snapshot, settings) as against:
            due = _lacking_verdicts(workspace, against, versions, verdicts)
    except (UnavailableError, RecordError):
        raise
    except Exception:
        # Every check would meet the same obstacle. One is enough to record it, and to alert.
        return [Job(name, newest.number)]

    # What was registered before whydrift first looked is history, unless it is in use.
    first_look = min((verdict.recorded_at for verdict in verdicts), default=datetime.now(UTC))

    def is_live(version: ModelVersion) -> bool:
        is_recent = version.registered_at is not None and version.registered_at > first_look
        return version is newest or bool(version.aliases) or (is_recent and bool(verdicts))

    return [Job(name, version.number, is_live(version)) for version in due]


def _lacking_verdicts(
    workspace: Workspace,
    against: Reference,
    versions: list[ModelVersion],
    verdicts: list[StoredVerdict],
) -> list[ModelVersion]:
    record, baseline, snapshot = workspace.record, against.baseline.version, against.bench.snapshot
    latest = {verdict.version: verdict for verdict in verdicts}
    policy = record.policy(baseline.name, None, snapshot.hash)

    def has_verdict(version: ModelVersion) -> bool:
        last = latest.get(version.number)
        # The tag shows that the check was finished, and that this is the version it was made on:
        # a model that is deleted and registered again starts from the same numbers.
        if last is None or last.status == "error" or version.tags.get(RUN_TAG) != last.run_id:
            return False
        waivers = record.decisions.waivers_in_force(version.name, version.number)
        # Fetching every old version would make a run as slow as the registry is large.
        in_use = version is versions[-1] or bool(version.aliases)
        subject = Subject(
            model=version.name,
            version=version.number,
            artifact_hash=_hash_now(workspace, version) if in_use else last.artifact_hash,
            baseline_version=baseline.number,
            baseline_artifact_hash=against.files.sha256,
            snapshot=snapshot.hash,
            settings=against.bench.settings,
            policy=replace(policy, waivers=tuple(waivers)),
        )
        return bool(subject.columns()["identity"] == last.identity)

    start = [version.number for version in versions].index(baseline.number)
    return [version for version in versions[start:] if not has_verdict(version)]


def _hash_now(workspace: Workspace, version: ModelVersion) -> str | None:
    try:
        with workspace.registry.fetch(version) as files:
            return files.sha256
    except UnavailableError:
        raise
    except WhydriftError:
        return None  # its check will say why
