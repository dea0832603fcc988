"""The Prefect server that a flow reports to: the user's, or an embedded one under the home."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from whydrift.explainers.errors import InputError
from whydrift.monitoring import telemetry
from whydrift.monitoring.environment import environment
from whydrift.monitoring.failures import UnavailableError, without_secrets

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_SERVER_SETTINGS = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",
    # By default any web page that the user opens may call the server.
    "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
    # By default task records are written so slowly that a short-lived server loses most.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "100",
    # Prefect rounds this down, and at zero it spins on a whole core.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
}
_LAST_FLUSH_SECONDS = 0.5


def configured_api() -> str | None:
    """The server that the user's Prefect settings or profile name, if any."""
    from prefect.settings import get_current_settings

    return get_current_settings().api.url or None


@contextmanager
def impatient_client(retries: int = 0) -> Iterator["SyncPrefectClient"]:
    """A client that soon gives up. Prefect's own would retry a dead server for minutes."""
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    with (
        temporary_settings({PREFECT_CLIENT_MAX_RETRIES: retries}),
        get_client(httpx_settings={"timeout": 10}, sync_client=True) as client,
    ):
        yield client


def require_answer(url: str) -> None:
    """Fail now, and by name, if the user's server is down."""
    import httpx

    try:
        with impatient_client() as client:
            client.read_flows(limit=1)
    except (httpx.HTTPError, RuntimeError) as error:
        raise unavailable(url) from error


def unavailable(url: str) -> UnavailableError:
    return UnavailableError(
        f"Prefect at {without_secrets(url)} does not answer, or denies access. Check that it "
        "is up and that PREFECT_API_URL is right, or unset that to use an embedded server."
    )


class EmbeddedServer:
    """A private server. Entering starts it without waiting, so that other work can overlap.

    With a ``port`` (0 for any) it is a whole server, with its scheduler and pages. While such a
    one has the folder, others use it in place of their own, and ``is_borrowed`` says so.
    """

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder = folder
        self.port = port
        self.is_borrowed = False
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
        port = [] if self.port is None else [str(self.port)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "whydrift.flows.server_process", *port],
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
            try:
                yield url
            finally:
                APILogWorker.drain_all()
                EventsWorker.drain_all()
                time.sleep(_LAST_FLUSH_SECONDS)

    def _port(self) -> int:
        for line in self.process.stdout or ():
            match line.split():
                case ["port" | "borrowed" as word, port]:
                    self.is_borrowed = word == "borrowed"
                    return int(port)
                case ["taken"]:
                    raise InputError(f"Port {self.port} is taken. Choose another with --port.")
        raise UnavailableError(f"The embedded Prefect server did not start. See {self.log}.")


@contextmanager
def _bypassing_proxies() -> Iterator[None]:
    """A company's proxy cannot reach our loopback address."""
    theirs = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    with environment({"no_proxy": f"{theirs},127.0.0.1"}):
        yield
