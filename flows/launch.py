"""Running the flow once, on the user's Prefect server or on an embedded one."""

from contextlib import ExitStack

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console, signals
from whydrift.flows.server import EmbeddedServer, configured_api, require_answer
from whydrift.flows.sweep import Sweep, UnfinishedError
from whydrift.monitoring.checking import outbox
from whydrift.monitoring.checking.arrivals import FreshSource, read_options
from whydrift.monitoring.checking.pending import models_to_watch, pending_versions
from whydrift.monitoring.checking.settings import read_settings
from whydrift.monitoring.config import Config
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.record import RecordError
from whydrift.monitoring.workspace import Workspace


def read_run_settings(config: Config, overrides: list[str] | None) -> Settings:
    """Refuse now what would otherwise fail inside the flow, or at every tick of a schedule."""
    read_options(config)
    if config.dask:
        from whydrift.flows.spreading import read_cluster

        read_cluster(config.dask)
    return read_settings(config, overrides)


def run_once(workspace: Workspace, models: list[str], overrides: list[str] | None) -> Sweep:
    """With nothing to do, no embedded server is started: it would take most of the time."""
    settings = read_run_settings(workspace.config, overrides)
    workspace.record  # noqa: B018 - a dead database is then named once, and at once
    sweep = Sweep()
    try:
        if url := configured_api():
            require_answer(url)
            return run_flow(models, overrides)
        with console.progress("Looking for what is new"):
            is_due = _any_due(workspace, models, settings, sweep) or signals.any_owed(workspace)
        if is_due:
            with EmbeddedServer(workspace.config.home / "prefect") as server:
                return run_flow(models, overrides, server)
    except WhydriftError:
        for problem in outbox.drain(workspace):  # people are told even while a server is down
            console.note(problem, "yellow")
        raise
    workspace.runs.close_abandoned()
    sweep.notes += outbox.drain(workspace)
    return sweep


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


def _any_due(workspace: Workspace, named: list[str], settings: Settings, sweep: Sweep) -> bool:
    models = named or models_to_watch(workspace)
    try:
        for model in models:
            if pending_versions(workspace, model, settings):
                return True
            if workspace.config.fresh_data:
                source = FreshSource(workspace, model)
                if arrivals := source.pending(settings):
                    return True
                sweep.notes += [source.absence] if arrivals is None else []
    except (UnavailableError, RecordError):
        raise
    except WhydriftError:
        if len(named) == 1:
            raise
        return True  # the flow reports it, and goes on to the other models
    return False
