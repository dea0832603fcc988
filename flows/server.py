"""The Prefect server that a flow reports to: the user's, or an embedded one under the home."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from whydrift.monitoring import telemetry
from whydrift.monitoring.environment import environment
from whydrift.monitoring.failures import UnavailableError, without_secrets

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_SERVER_SETTINGS = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    # By default task records are written so slowly that a short-lived server loses most.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "100",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "0.2",
}
_LAST_FLUSH_SECONDS = 0.5


def configured_api() -> str | None:
    """The server that the user's Prefect settings or profile name, if any."""
    from prefect.settings import get_current_settings

    return get_current_settings().api.url or None


def require_answer(url: str) -> None:
    """Fail now, by name, if the user's server is down; a flow would retry it for minutes."""
    import httpx
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(httpx_settings={"timeout": 10}, sync_client=True) as client,
        ):
            client.read_flows(limit=1)
    except (httpx.HTTPError, RuntimeError) as error:
        raise UnavailableError(
            f"Prefect at {without_secrets(url)} does not answer, or denies access. Check that it "
            "is up and that PREFECT_API_URL is right, or unset that to use an embedded server."
        ) from error


class EmbeddedServer:
    """A private server. Entering starts it without waiting, so that other work can overlap."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "server.log"

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PREFECT_") or name in telemetry.SWITCHES
        }
        own = {
            "PREFECT_HOME": str(self.folder),
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
        }
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "whydrift.flows.server_process"],
                cwd=self.folder,
                env=inherited | _SERVER_SETTINGS | own,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C is for the parent, which still has runs to close
            )
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    @contextmanager
    def connected(self) -> Iterator[str]:
        """Wait for the server, and make it the one that Prefect talks to within the block."""
        from prefect.client.orchestration import get_client
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import (
            PREFECT_API_AUTH_STRING,
            PREFECT_API_KEY,
            PREFECT_API_URL,
            temporary_settings,
        )

        url = f"http://127.0.0.1:{self._port()}/api"
        credentials = {PREFECT_API_KEY, PREFECT_API_AUTH_STRING}
        with _bypassing_proxies(), temporary_settings({PREFECT_API_URL: url}, None, credentials):
            with get_client(sync_client=True) as client:
                _close_stale_runs(client)
            try:
                yield url
            finally:
                APILogWorker.drain_all()
                EventsWorker.drain_all()
                time.sleep(_LAST_FLUSH_SECONDS)

    def _port(self) -> int:
        for line in self.process.stdout or ():
            if line.startswith("port "):
                return int(line.split()[1])
        raise UnavailableError(f"The embedded Prefect server did not start. See {self.log}.")


@contextmanager
def _bypassing_proxies() -> Iterator[None]:
    """A company's proxy cannot reach our loopback address."""
    theirs = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    with environment({"no_proxy": f"{theirs},127.0.0.1"}):
        yield


def _close_stale_runs(client: "SyncPrefectClient") -> None:
    """Mark what a killed process left open. The server is ours alone, so none of it is alive."""
    from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
    from prefect.states import Crashed

    still_open = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    reason = "Its process ended before it finished."
    for task in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(still_open)):
        client.set_task_run_state(task.id, Crashed(message=reason), force=True)
    for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(still_open)):
        client.set_flow_run_state(run.id, Crashed(message=reason), force=True)
