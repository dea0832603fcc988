"""Serving the flow on a schedule. Each run is a process of its own, which a model may crash."""

import asyncio
import multiprocessing
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from datetime import UTC, datetime
from io import StringIO

from prefect import flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from pydantic import ValidationError

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.checks import check_models
from whydrift.flows.failing import tell_if_it_keeps_failing
from whydrift.flows.launch import read_run_settings
from whydrift.flows.quiet import quiet_variables
from whydrift.flows.server import EmbeddedServer, configured_api, require_answer
from whydrift.flows.sweep import Sweep, UnfinishedError
from whydrift.flows.turns import drop_overdue, flow_runs, mark_crashed
from whydrift.monitoring.checking.measuring import current_snapshot_hash
from whydrift.monitoring.checking.pending import models_to_watch
from whydrift.monitoring.environment import environment
from whydrift.monitoring.failures import without_secrets
from whydrift.monitoring.gate.plain import digest_of
from whydrift.monitoring.workspace import Workspace

USUAL_PORT = 4200


def watch(
    models: list[str], overrides: list[str] | None, cron: str, timezone: str, port: int | None
) -> None:
    """Run the flow now, to catch up, and then on the schedule until a signal ends it."""
    schedule = _schedule(cron, timezone)
    with Workspace() as workspace:
        read_run_settings(workspace.config, overrides)
        for model in models or models_to_watch(workspace):
            current_snapshot_hash(workspace, model)
        # Two teams may share a server, and must not take each other's runs.
        name = f"watch-{digest_of([workspace.record.origin(), sorted(models)])[:8]}"
    with (
        _server(workspace, port) as url,
        environment({"PREFECT_API_URL": url, **quiet_variables()}),
    ):
        runner = Runner(name, limit=1)
        parameters = {"models": models or None, "overrides": overrides}
        deployment = asyncio.run(
            runner.aadd_flow(watched, name, schedule=schedule, parameters=parameters)  # type: ignore[arg-type]
        )
        with get_client(sync_client=True) as client:
            claimed = {"state": {"type": {"any_": ["PENDING"]}}}
            for run in flow_runs(client, {"deployment_id": {"any_": [deployment]}, **claimed}):
                mark_crashed(client, run)
            drop_overdue(client, deployment)
            client.create_flow_run_from_deployment(deployment, tags=["catch-up"])
        console.show(
            f"Watching {', '.join(models) or 'every model that has a snapshot'}: now, and then "
            f"at {cron!r} ({timezone}). Ctrl-C stops it.",
            f"Deployment {watched.name}/{name}, on PREFECT_API_URL={without_secrets(url)}",
        )
        _serve(runner, url)


@flow(
    name=check_models.name,
    description=check_models.description,
    persist_result=False,
    on_failure=[tell_if_it_keeps_failing],
    on_crashed=[tell_if_it_keeps_failing],
)
def watched(models: list[str] | None = None, overrides: list[str] | None = None) -> None:
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        _tell(check_models.fn(models, overrides))
    except UnfinishedError as error:
        _tell(error.sweep)
        raise


def _follow_parent() -> None:
    """End with `watch`, however that ends. The record is safe from a kill at any moment."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _tell(sweep: Sweep) -> None:
    console.show("", console.text(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", "bold"))
    sweep.show()
    sweep.show_notes()


def _schedule(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("cron",):
            problem = f"{cron!r} is no cron expression. Write five fields, such as '0 * * * *'."
        else:
            problem = f"{timezone!r} is no time zone. Write one such as UTC or Europe/Paris."
        raise InputError(problem) from None


@contextmanager
def _server(workspace: Workspace, port: int | None) -> Iterator[str]:
    if url := configured_api():
        if port is not None:
            raise InputError("--port is for a local server. Drop it, or unset PREFECT_API_URL.")
        require_answer(url)
        yield url
        return
    server = EmbeddedServer(
        workspace.config.home / "prefect", _usual_port() if port is None else port
    )
    with server, ExitStack() as stack:
        with console.progress("Starting Prefect"):
            url = stack.enter_context(server.connected())
        if server.is_borrowed:
            raise InputError(
                f"Another `whydrift watch` serves this home. Stop it, or share its server by "
                f"setting PREFECT_API_URL={url}"
            )
        console.show(f"Prefect's pages are at {url.removesuffix('/api')}")
        yield url


def _usual_port() -> int:
    """Prefect's usual port if it is free, and else any."""
    with suppress(OSError), socket.create_server(("127.0.0.1", USUAL_PORT)):
        return USUAL_PORT
    return 0


def _serve(runner: Runner, url: str) -> None:
    try:
        # When the server goes away, the runner prints tracebacks that can quote its URL.
        with suppress(KeyboardInterrupt), redirect_stdout(StringIO()):
            asyncio.run(runner.start())
    except Exception:
        require_answer(url)
        raise
