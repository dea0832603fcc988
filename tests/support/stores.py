"""MLflow stores for tests: copies of a migrated database, and a real server."""

import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil

from tests.support.postgres import free_port


def copy_mlflow_database(database, folder):
    """Copy a store into a folder, where the models logged from now on will also go."""
    shutil.copy(database, folder / "mlflow.db")
    with closing(sqlite3.connect(folder / "mlflow.db")) as connection, connection:
        location = (folder / "mlruns" / "0").as_uri()
        connection.execute("UPDATE experiments SET artifact_location = ?", [location])


@contextmanager
def mlflow_server(database, folder):
    """A tracking server on loopback that proxies artifacts. Yields its URL."""
    shutil.copy(database, folder / "mlflow.db")
    with closing(sqlite3.connect(folder / "mlflow.db")) as connection, connection:
        connection.execute("UPDATE experiments SET artifact_location = 'mlflow-artifacts:/0'")
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    options = ["--backend-store-uri", "sqlite:///mlflow.db", "--artifacts-destination", "files"]
    with (folder / "server.log").open("w") as log:
        server = psutil.Popen(
            ["env", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false", *command, *options],
            cwd=folder,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + 120
        while not _listens(port):
            assert server.poll() is None, (folder / "server.log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        family = [server, *server.children(recursive=True)]
        for process in family:
            process.kill()
        server.wait()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
