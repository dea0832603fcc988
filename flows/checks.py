"""The flow: find the versions and the fresh data that lack a current verdict, and check each.

Parameters are names alone, since Prefect stores them in clear. All else, and every secret,
comes from the environment of the process that runs the flow.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console, signals
from whydrift.flows.failing import tell_if_it_keeps_failing
from whydrift.flows.sweep import Sweep, UnfinishedError
from whydrift.flows.tasks import OUTAGES, RETRIED, UNCACHED, as_task, discreet
from whydrift.flows.turns import own_turn
from whydrift.monitoring.checking import outbox
from whydrift.monitoring.checking.arrivals import Arrival, FreshSource
from whydrift.monitoring.checking.case import Outcome
from whydrift.monitoring.checking.pending import Job, models_to_watch, pending_versions
from whydrift.monitoring.checking.sequence import check_version
from whydrift.monitoring.checking.settings import read_settings
from whydrift.monitoring.failures import describe
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.workspace import Workspace

ARTIFACT_KEY = "whydrift-verdicts"
Work = TypeVar("Work", Job, Arrival)


@flow(
    name="whydrift-run",
    persist_result=False,
    on_failure=[tell_if_it_keeps_failing],
    on_crashed=[tell_if_it_keeps_failing],
)
def check_models(models: list[str] | None = None, overrides: list[str] | None = None) -> Sweep:
    """Check every version from the baseline on, and all fresh data, that lacks a verdict.

    By default it covers all models that have a snapshot. ``overrides`` are ``NAME=VALUE``
    settings. A blocked version is a result; only a model that got no verdict fails the run.
    """
    sweep = Sweep()
    with _noting(sweep, "run"), Workspace() as workspace, own_turn(workspace.record):
        try:
            _check_all(workspace, models, read_settings(workspace.config, overrides), sweep)
        finally:  # also when MLflow is down
            sweep.notes += deliver_alerts(workspace)
    create_markdown_artifact(sweep.to_markdown(), ARTIFACT_KEY, f"Status: {sweep.status}")
    if sweep.problems:
        raise UnfinishedError.of(sweep)
    return sweep


@task(name="list models", task_run_name="list models", **UNCACHED, **RETRIED)
@discreet
def list_models(workspace: Workspace) -> list[str]:
    return models_to_watch(workspace)


@task(name="find versions", task_run_name="find versions of {model}", **UNCACHED, **RETRIED)
@discreet
def find_versions(workspace: Workspace, model: str, settings: Settings) -> list[Job]:
    workspace.runs.close_abandoned()
    return pending_versions(workspace, model, settings)


@task(name="check version", task_run_name="check {job.model} {job.version}", **UNCACHED, **RETRIED)
@discreet
def check_job(workspace: Workspace, job: Job, settings: Settings) -> Outcome:
    version = workspace.registry.resolve(job.model, job.version)
    return check_version(workspace, version, settings, alert=job.alert, run=as_task)


@task(
    name="find fresh data", task_run_name="find fresh data of {source.model}", **UNCACHED, **RETRIED
)
@discreet
def find_arrivals(source: FreshSource, settings: Settings) -> list[Arrival] | None:
    return source.pending(settings)


@task(
    name="check fresh data",
    task_run_name="check fresh data of {source.model}",
    **UNCACHED,
    **RETRIED,
)
@discreet
def check_arrival(source: FreshSource, arrival: Arrival, settings: Settings) -> Outcome:
    return source.check(arrival, settings, as_task)


@task(name="deliver alerts", task_run_name="deliver alerts", **UNCACHED)
@discreet
def deliver_alerts(workspace: Workspace) -> list[str]:
    notes = outbox.drain(workspace)
    try:
        return notes + signals.send(workspace)
    except WhydriftError as error:
        return [*notes, f"Events were not sent, and will be tried again. {error}"]


def _check_all(
    workspace: Workspace, named: list[str] | None, settings: Settings, sweep: Sweep
) -> None:
    """An outage ends the run, since all that is left would wait for the same server."""
    models = named or list_models(workspace)
    jobs: list[Job] = []
    for model in models:
        with _noting(sweep, model, unless=OUTAGES):
            jobs += find_versions(workspace, model, settings)
    if jobs:  # a model that kills the process at every run must not hold back earlier alerts
        outbox.drain(workspace)
    if jobs and workspace.config.dask:
        from whydrift.flows.spreading import explain_ahead

        with console.progress("Explaining on Dask"):
            sweep.notes += explain_ahead(workspace, jobs, settings)
    _check_each(jobs, lambda job: check_job(workspace, job, settings), sweep)
    for model in models if workspace.config.fresh_data else ():
        if model not in sweep.problems:
            with _noting(sweep, model, unless=OUTAGES):
                _check_fresh_data(FreshSource(workspace, model), settings, sweep)


def _check_fresh_data(source: FreshSource, settings: Settings, sweep: Sweep) -> None:
    arrivals = find_arrivals(source, settings)
    if arrivals is None:
        sweep.notes.append(source.absence)
    _check_each(arrivals or [], lambda arrival: check_arrival(source, arrival, settings), sweep)


def _check_each(jobs: Sequence[Work], check: Callable[[Work], Outcome], sweep: Sweep) -> None:
    with console.progress("Checking", len(jobs)) as advance:
        for job in jobs:
            advance(f"Checking {job.model} version {job.version}")
            with _noting(sweep, job.model, unless=OUTAGES):
                sweep.add(check(job))


@contextmanager
def _noting(sweep: Sweep, name: str, unless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Keep an error as a problem of the sweep, in words that Prefect may store."""
    try:
        yield
    except unless:
        raise
    except Exception as error:
        sweep.problems[name] = describe(error)
