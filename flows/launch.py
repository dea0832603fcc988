"""Running the flow once, on the user's Prefect server or on an embedded one."""

from contextlib import ExitStack

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console
from whydrift.flows.server import EmbeddedServer, configured_api, require_answer
from whydrift.flows.sweep import Sweep, UnfinishedError
from whydrift.flows.tasks import OUTAGES
from whydrift.monitoring.checking import outbox
from whydrift.monitoring.checking.pending import models_to_watch, pending_versions
from whydrift.monitoring.checking.settings import read_settings
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.workspace import Workspace


def run_once(workspace: Workspace, models: list[str], overrides: list[str] | None) -> Sweep:
    """With nothing to check, no embedded server is started: it would take most of the time."""
    settings = read_settings(workspace.config, overrides)
    if url := configured_api():
        require_answer(url)
        return run_flow(models, overrides)
    is_due = False
    try:
        with console.progress("Looking for new versions"):
            is_due = _any_due(workspace, models or models_to_watch(workspace), settings, models)
    finally:
        for problem in () if is_due else outbox.drain(workspace):
            console.note(problem, "yellow")
    if not is_due:
        workspace.runs.close_abandoned()
        return Sweep()
    with EmbeddedServer(workspace.config.home / "prefect") as server:
        return run_flow(models, overrides, server)


def run_flow(
    models: list[str], overrides: list[str] | None, server: EmbeddedServer | None = None
) -> Sweep:
    from whydrift.flows.checks import check_models

    with ExitStack() as stack:
        if server:
            with console.progress("Starting Prefect"):
                stack.enter_context(server.connected())
        try:
            return check_models(models, overrides)
        except UnfinishedError as error:
            return error.sweep


def _any_due(workspace: Workspace, models: list[str], settings: Settings, named: list[str]) -> bool:
    try:
        return any(pending_versions(workspace, model, settings) for model in models)
    except OUTAGES:
        raise
    except WhydriftError:
        if len(named) == 1:
            raise
        return True  # the flow reports it, and goes on to the other models
