"""The end of every check: an MLflow run, a row in the record with its alert, a tag on the version.

The row is the point of no return. A kill before it leaves an open run, which a later check
marks as killed; after it, the next check of that version finishes what is left.
"""

import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version as release_of

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.checking.case import Case, Outcome
from whydrift.monitoring.checking.exhibits import run_content
from whydrift.monitoring.checking.steps import Runner
from whydrift.monitoring.failures import UnavailableError, describe, without_secrets
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.record import Evidence, Head, RecordError, StoredVerdict, Subject
from whydrift.monitoring.registry.connection import NotFoundError
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace

STATUS_TAG = "whydrift.status"
RUN_TAG = "whydrift.run_id"
_LIBRARIES = ("numpy", "pandas", "sklearn", "xgboost", "lightgbm", "catboost", "numba", "mlflow")
_MOST_SUMMARISED = 50
_ROUTES = ("baseline_reason", "source", "window_source")


def open_case(workspace: Workspace, version: ModelVersion, subject: Subject) -> Case:
    description, tags = workspace.registry.about(version.name)
    theirs = {key: value for key, value in version.tags.items() if not key.startswith("whydrift.")}
    evidence = Evidence(
        source=without_secrets(version.source),
        description=description,
        tags=tags | theirs,
        aliases=version.aliases,
    )
    return Case(version, subject, evidence)


def decide(
    workspace: Workspace,
    case: Case,
    evaluate: Callable[[], Verdict | StoredVerdict],
    run: Runner,
    *,
    alert: bool = True,
) -> Outcome:
    """Record what ``evaluate`` finds, unless it finds a verdict that is recorded already."""
    try:
        found = evaluate()
    except (UnavailableError, RecordError):
        raise  # an outage says nothing about the version
    except (Exception, SystemExit) as error:
        found = Verdict.error(describe(error))
    if isinstance(found, StoredVerdict):
        outcome, head = _recall(workspace, found), None
    else:
        verdict = found
        run("log to MLflow", lambda: _log(workspace, case, verdict))
        outcome, head = run("record verdict", lambda: _record(workspace, case, verdict, alert))
    run("tag version", lambda: _publish(workspace, case, outcome.stored, head))
    # The same baseline, files or rows may be reached by another route; the output tells today's.
    routes = {name: getattr(case.evidence, name) for name in _ROUTES}
    return replace(outcome, evidence=replace(outcome.evidence, **routes))


def _log(workspace: Workspace, case: Case, verdict: Verdict) -> None:
    if verdict.status == "error" and _is_same_error(workspace, case.subject, verdict):
        return  # a schedule would otherwise add a run at every tick
    case.attach(libraries=_libraries(), extras={**case.evidence.extras, **_summary(case)})
    workspace.runs.close_abandoned()
    logged = workspace.runs.start(run_content(case, verdict))
    case.attach(run_id=logged.id, run_url=logged.url, run_artifacts=logged.files)


def _is_same_error(workspace: Workspace, subject: Subject, verdict: Verdict) -> bool:
    identity, messages = subject.columns()["identity"], {one.message for one in verdict.findings}
    earlier = workspace.record.verdicts.history(subject.model, subject.version, subject.kind)
    return any(row.identity == identity and row.message in messages for row in earlier)


def _record(
    workspace: Workspace, case: Case, verdict: Verdict, alert: bool
) -> tuple[Outcome, Head | None]:
    done = workspace.record.verdicts.add(case.subject, verdict, case.evidence, alert=alert)
    if done.stored.run_id == case.evidence.run_id:
        return Outcome(done.stored, verdict, case.evidence, done.is_new, done.alert), done.head
    if case.evidence.run_id:
        with suppress(WhydriftError):  # a spare run is not worth a different exit status
            workspace.runs.discard(case.evidence.run_id)
    return replace(_recall(workspace, done.stored), alert=done.alert), None


def _recall(workspace: Workspace, stored: StoredVerdict) -> Outcome:
    full = workspace.record.verdicts.load(stored.entry)
    return Outcome(stored, full.verdict, full.evidence, is_new=False)


def _publish(workspace: Workspace, case: Case, stored: StoredVerdict, head: Head | None) -> None:
    """Close the run and tag the version. ``head`` is None for a verdict that is not ours."""
    record = workspace.record
    if stored.run_id is None:
        return
    with suppress(NotFoundError):  # someone has purged an old run, and the record still stands
        if head or not workspace.runs.is_closed(stored.run_id):
            tags = {STATUS_TAG: stored.status, **record.run_tags(head or record.head())}
            workspace.runs.close(stored.run_id, tags, evaluated=stored.status != "error")
    if stored.kind == "version" and case.version.number is not None:
        workspace.registry.tag(case.version, {STATUS_TAG: stored.status, RUN_TAG: stored.run_id})


def _summary(case: Case) -> dict[str, object]:
    """The few numbers that the terminal shows, so that showing a verdict again needs no profile."""
    if "candidate" not in case.profiles:
        return {}
    importance = {
        role: dict(profile.importance_frame().set_index("feature")["mean"].dropna())
        for role, profile in case.profiles.items()
    }
    shown = {name for means in importance.values() for name in list(means)[:_MOST_SUMMARISED]}
    candidate = case.profiles["candidate"]
    return {
        "rows": candidate.rows,
        "features": len({name for profile in case.profiles.values() for name in profile.features}),
        "metric": candidate.metric,
        "scores": {role: profile.score for role, profile in case.profiles.items()},
        "importance": {
            role: {name: float(mean) for name, mean in means.items() if name in shown}
            for role, means in importance.items()
        },
    }


def _libraries() -> dict[str, str]:
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    return {"whydrift": release_of("whydrift"), "python": platform.python_version(), **loaded}
