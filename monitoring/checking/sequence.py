"""The check of one version against the baseline: every step, in order."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from whydrift.monitoring.checking.baselines import (
    Baseline,
    asked_baseline,
    current_baseline,
    require_as_approved,
)
from whydrift.monitoring.checking.calibrating import refresh_calibration
from whydrift.monitoring.checking.case import Case, Outcome
from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
from whydrift.monitoring.checking.recording import decide, open_case
from whydrift.monitoring.checking.steps import Runner, directly
from whydrift.monitoring.gate.comparison import compare, inspect
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.record import StoredVerdict, Subject
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace

STEPS = 11


def check_version(
    workspace: Workspace,
    version: ModelVersion,
    settings: Settings,
    *,
    baseline: int | str | None = None,
    alert: bool = True,
    run: Runner = directly,
) -> Outcome:
    """Reach a verdict on a version and record it, or recall the one already reached.

    Bad use and outages raise. Any other obstacle is recorded, as a verdict of ``"error"``.
    """
    name = version.name
    snapshot = current_snapshot_hash(workspace, name)
    asked = None if baseline is None else asked_baseline(workspace, name, baseline)
    subject = Subject(model=name, version=version.number, snapshot=snapshot, settings=settings)
    case = open_case(workspace, version, subject)
    evaluate = partial(_evaluate, workspace, case, snapshot, asked, run)
    return decide(workspace, case, evaluate, run, alert=alert)


@dataclass(frozen=True)
class Reference:
    """What all versions of a model are judged against. ``notes`` go with every verdict."""

    bench: Bench
    baseline: Baseline
    files: Artifact
    notes: tuple[str, ...]


@contextmanager
def reference(
    workspace: Workspace,
    name: str,
    snapshot: str,
    settings: Settings,
    asked: Baseline | None = None,
    run: Runner = directly,
) -> Iterator[Reference]:
    """Verify the snapshot, settle the baseline, and bring the calibration up to date."""
    bench = run("verify snapshot", lambda: Bench.open(workspace, snapshot, settings))
    baseline = run("choose baseline", lambda: asked or current_baseline(workspace, name, pin=True))
    with ExitStack() as held:
        fetch = workspace.registry.fetch
        files = run("fetch baseline", lambda: held.enter_context(fetch(baseline.version)))
        require_as_approved(baseline, files.sha256)
        notes = run("read calibration", lambda: refresh_calibration(workspace, name, bench, files))
        yield Reference(bench, baseline, files, notes)


def judge(baseline: Profile | None, candidate: Profile, policy: Policy) -> Verdict:
    """The baseline is never compared with itself: it gets the checks that need no comparison."""
    return inspect(candidate, policy) if baseline is None else compare(baseline, candidate, policy)


def _evaluate(
    workspace: Workspace, case: Case, snapshot: str, asked: Baseline | None, run: Runner
) -> Verdict | StoredVerdict:
    version, record = case.version, workspace.record
    with ExitStack() as held:
        against = held.enter_context(
            reference(workspace, version.name, snapshot, case.subject.settings, asked, run)
        )
        bench, baseline = against.bench, against.baseline
        case.attach(baseline_reason=baseline.reason, baseline_aliases=baseline.version.aliases)
        case.establish(
            settings=bench.settings,
            baseline_version=baseline.version.number,
            baseline_artifact_hash=against.files.sha256,
            policy=record.policy(version.name, version.number, snapshot),
        )

        is_baseline = version.number == baseline.version.number
        files = against.files
        if not is_baseline:
            fetch = workspace.registry.fetch
            files = run("fetch candidate", lambda: held.enter_context(fetch(version)))
        case.establish(artifact_hash=files.sha256)
        if earlier := record.verdicts.reuse(case.subject):
            return earlier

        if not is_baseline:
            explained = run("explain baseline", lambda: bench.profile(against.files))
            case.add_profile("baseline", explained)
        case.add_profile("candidate", run("explain candidate", lambda: bench.profile(files)))
        if version.number is not None:
            case.model_id = files.metadata.model_id

    profiles, policy = case.profiles, case.subject.policy.policy
    verdict = run("compare", lambda: judge(profiles.get("baseline"), profiles["candidate"], policy))
    return replace(verdict, notes=(*verdict.notes, *against.notes))
