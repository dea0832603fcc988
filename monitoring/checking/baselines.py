"""Which version the others are compared with, and why."""

from dataclasses import dataclass

from whydrift.monitoring.record import Approval
from whydrift.monitoring.registry.connection import RegistryError
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace

CHAMPION = "champion"


class BaselineError(RegistryError):
    """The version that the record names as the baseline is gone, or is no longer the same."""


@dataclass(frozen=True)
class Baseline:
    """``approved_hash`` is what its files hashed to when it was signed off."""

    version: ModelVersion
    reason: str
    approved_hash: str | None = None


def current_baseline(workspace: Workspace, name: str, *, pin: bool = False) -> Baseline:
    """The last approved version, else the pinned one, else the one that is due to be pinned."""
    versions = {version.number: version for version in workspace.registry.versions(name)}
    decided = workspace.record.decisions.baseline(name)
    if decided is None:
        first = _first_baseline(list(versions.values()) or [workspace.registry.resolve(name)])
        if not pin or first.version.number is None:
            return first
        decided = workspace.record.decisions.pin(name, first.version.number, first.reason)
    if decided.version not in versions:
        raise BaselineError(
            f"The baseline of {name!r} is version {decided.version}, which MLflow no longer has. "
            "Choose another with `whydrift approve`."
        )
    version = versions[decided.version]
    if isinstance(decided, Approval):
        reason = f"approved by {decided.actor} on {decided.recorded_at:%Y-%m-%d}"
        return Baseline(version, reason, decided.artifact_hash)
    return Baseline(version, f"pinned on {decided.recorded_at:%Y-%m-%d} as {decided.reason}")


def asked_baseline(workspace: Workspace, name: str, selector: int | str) -> Baseline:
    by_alias = f" as {selector}" if str(selector).startswith("@") else ""
    return Baseline(workspace.registry.resolve(name, selector), f"asked for{by_alias}")


def require_as_approved(baseline: Baseline, artifact_hash: str) -> None:
    if baseline.approved_hash not in (None, artifact_hash):
        raise BaselineError(
            f"The files of the baseline, {baseline.version.label}, have changed since it was "
            "approved. Restore them, or sign a version off with `whydrift approve`."
        )


def champion_among(versions: list[ModelVersion]) -> ModelVersion | None:
    return next((version for version in versions if CHAMPION in version.aliases), None)


def _first_baseline(versions: list[ModelVersion]) -> Baseline:
    if champion := champion_among(versions):
        return Baseline(champion, f"the version that had the alias @{CHAMPION}")
    return Baseline(versions[0], "the lowest registered version")
