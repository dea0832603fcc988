"""The flow: find the versions that lack a current verdict, and check each.

Parameters are names and numbers alone, since Prefect stores them in clear. Every task opens
its own workspace from the environment, so it may run on any worker.
"""

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console
from whydrift.flows.ci_files import markdown
from whydrift.flows.sweep import Sweep, UnfinishedError
from whydrift.flows.tasks import OUTAGES, RETRIED, UNCACHED, as_task, discreet
from whydrift.monitoring.checking import outbox
from whydrift.monitoring.checking.case import Outcome
from whydrift.monitoring.checking.pending import Job, models_to_watch, pending_versions
from whydrift.monitoring.checking.sequence import check_version
from whydrift.monitoring.checking.settings import read_settings
from whydrift.monitoring.workspace import Workspace


@task(name="list models", task_run_name="list models", **UNCACHED, **RETRIED)
@discreet
def list_models() -> list[str]:
    with Workspace() as workspace:
        return models_to_watch(workspace)


@task(name="find versions", task_run_name="find versions of {model}", **UNCACHED, **RETRIED)
@discreet
def find_versions(model: str, overrides: list[str] | None) -> list[Job]:
    with Workspace() as workspace:
        workspace.runs.close_abandoned()
        return pending_versions(workspace, model, read_settings(workspace.config, overrides))


@task(name="check version", task_run_name="check {job.model} {job.version}", **UNCACHED, **RETRIED)
@discreet
def check_job(job: Job, overrides: list[str] | None) -> Outcome:
    with Workspace() as workspace:
        version = workspace.registry.resolve(job.model, job.version)
        settings = read_settings(workspace.config, overrides)
        outcome = check_version(workspace, version, settings, alert=job.alert, run=as_task)
    create_markdown_artifact(markdown(outcome), description=f"Verdict {outcome.stored.entry}")
    return outcome


@task(name="deliver alerts", task_run_name="deliver alerts", **UNCACHED)
@discreet
def deliver_alerts() -> list[str]:
    with Workspace() as workspace:
        return outbox.drain(workspace)


@flow(name="whydrift-run", persist_result=False)
def check_models(models: list[str] | None = None, overrides: list[str] | None = None) -> Sweep:
    """Check every version, from the baseline on, that lacks a current verdict.

    By default it covers all models that have a snapshot. ``overrides`` are ``NAME=VALUE``
    settings. A blocked version is a result; only a model that got no verdict fails the run.
    """
    sweep = Sweep()
    for model in models or list_models():
        try:
            _check_model(model, overrides, sweep)
        except WhydriftError as error:
            sweep.problems[model] = str(error)
    for problem in deliver_alerts():
        console.note(problem, "yellow")
    if sweep.problems:
        raise UnfinishedError.of(sweep)
    return sweep


def _check_model(model: str, overrides: list[str] | None, sweep: Sweep) -> None:
    jobs = find_versions(model, overrides)
    with console.progress(f"Checking {model}", len(jobs)) as advance:
        for job in jobs:
            advance(f"Checking {model} version {job.version}")
            try:
                sweep.outcomes.append(check_job(job, overrides))
            except OUTAGES:
                raise  # the other versions would each wait for the same server
            except WhydriftError as error:
                sweep.problems[model] = str(error)
