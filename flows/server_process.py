"""The embedded Prefect server, as a child process that lives as long as its standard input.

The pipe closes however the parent ends, ``kill -9`` included, so no server is left behind.
It runs in the server's folder, and prints its port once it answers. Given a port as an argument,
it also schedules runs and serves pages, and lends itself to others that want the folder.
"""

import gc
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

_SHUTDOWN_SECONDS = 10.0
_LENT_PORT = Path("port")


def main() -> None:
    serving, orphaned = threading.Event(), threading.Event()
    threading.Thread(target=_follow_parent, args=(serving, orphaned), daemon=True).start()
    # One server to a database, so that migrations do not race.
    lock = FileLock("server.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            if port := _lent_port():
                print(f"borrowed {port}", flush=True)
                return
    _LENT_PORT.unlink(missing_ok=True)
    _serve(int(sys.argv[1]) if sys.argv[1:] else None, serving, orphaned)
    os._exit(0)  # nothing is left to save, and unloading Prefect takes seconds


def _lent_port() -> int | None:
    try:
        return int(_LENT_PORT.read_text())
    except (FileNotFoundError, ValueError):
        return None


def _follow_parent(serving: threading.Event, orphaned: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    orphaned.set()
    if serving.is_set():
        time.sleep(_SHUTDOWN_SECONDS)
    os._exit(0)


def _serve(port: int | None, serving: threading.Event, orphaned: threading.Event) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port or 0))
    except OSError:
        print("taken", flush=True)
        return
    migrated, release = Path("migrated"), version("prefect")
    migrated_by = migrated.read_text() if migrated.exists() else ""
    if not migrated_by:
        # A migration that was cut short ruins the file. It holds only the history of flow runs.
        for leftover in Path().glob("prefect.db*"):
            leftover.unlink()
    current = migrated_by == release and Path("prefect.db").exists()
    os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = str(not current)
    if not current:
        migrated.write_text("")

    gc.set_threshold(500_000)
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=port is None, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    while not server.started:
        thread.join(0.02)
        if not thread.is_alive():
            return
    if not current:
        migrated.write_text(release)
    serving.set()
    if port is not None:
        _LENT_PORT.write_text(str(listener.getsockname()[1]))
    with suppress(BrokenPipeError):  # the parent has just died
        print(f"port {listener.getsockname()[1]}", flush=True)
    orphaned.wait()
    _LENT_PORT.unlink(missing_ok=True)
    server.should_exit = True
    thread.join()


if __name__ == "__main__":
    main()
