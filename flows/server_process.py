"""The embedded Prefect server, as a child process that lives as long as its standard input.

The pipe closes however the parent ends, ``kill -9`` included, so no server is left behind.
It runs in the server's folder, and prints its port once it answers.
"""

import gc
import os
import socket
import sys
import threading
import time
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

_SHUTDOWN_SECONDS = 10.0


def main() -> None:
    serving, orphaned = threading.Event(), threading.Event()
    threading.Thread(target=_follow_parent, args=(serving, orphaned), daemon=True).start()
    # One server to a database: migrations do not race, and a run found open is a dead one.
    with FileLock("server.lock"):
        _serve(serving, orphaned)
    os._exit(0)  # nothing is left to save, and unloading Prefect takes seconds


def _follow_parent(serving: threading.Event, orphaned: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    orphaned.set()
    if serving.is_set():
        time.sleep(_SHUTDOWN_SECONDS)
    os._exit(0)


def _serve(serving: threading.Event, orphaned: threading.Event) -> None:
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

    listener = socket.create_server(("127.0.0.1", 0))
    app = create_app(ephemeral=True, final=True)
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
    print(f"port {listener.getsockname()[1]}", flush=True)
    orphaned.wait()
    server.should_exit = True
    thread.join()


if __name__ == "__main__":
    main()
