"""Reaching a recorded verdict again from the models and the snapshot. Nothing is written."""

from whydrift.explainers.errors import InputError, ModelError
from whydrift.monitoring.checking.measuring import Bench
from whydrift.monitoring.checking.sequence import judge
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.record import FullVerdict
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace


def replay(workspace: Workspace, recorded: FullVerdict) -> Verdict:
    """Measure both versions afresh, and judge them by the policy that the verdict pinned."""
    subject, registry = recorded.subject, workspace.registry
    if subject.kind == "window" or subject.snapshot is None or subject.artifact_hash is None:
        raise InputError(
            f"Entry {recorded.stored.entry} cannot be replayed: fresh rows are not kept, and a "
            "check that never reached its model has nothing to measure."
        )
    bench = Bench.open(workspace, subject.snapshot, subject.settings)

    def measure(number: int | None, artifact_hash: str | None) -> Profile:
        version = ModelVersion(subject.model, None, recorded.evidence.source or "")
        if number is not None:
            version = registry.resolve(subject.model, number)
        with registry.fetch(version) as files:
            if files.sha256 != artifact_hash:
                raise ModelError(f"The files of {version.label} have changed since the verdict.")
            return bench.measure_files(files)

    baseline = None
    if subject.baseline_version != subject.version:
        baseline = measure(subject.baseline_version, subject.baseline_artifact_hash)
    return judge(baseline, measure(subject.version, subject.artifact_hash), subject.policy.policy)
