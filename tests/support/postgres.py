"""A throw-away PostgreSQL server on loopback.

with postgres_server() as server:
    url = server.new_database()
"""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

USER = "whydrift"
PASSWORD = "throw-away-secret"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass(frozen=True)
class Postgres:
    programs: Path
    folder: Path
    port: int

    def url(self, database):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template0"):
        """Create a database, empty or a copy of another, and return its URL."""
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c shared_buffers=16MB"
        self.run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "--wait", "-D", "data", "-m", "fast")

    def run(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, user=user, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def find_programs():
    """The folder of PostgreSQL's programs. Without them: skip, or fail in CI."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = next(filter(None, found), None)
    if initdb is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing("PostgreSQL is not installed")
    return Path(initdb).resolve().parent


@contextmanager
def postgres_server():
    """Run a server for the length of the block."""
    # pytest's own temporary folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="whydrift-postgres-") as name:
        server = Postgres(find_programs(), Path(name), free_port())
        if os.geteuid() == 0:
            shutil.chown(server.folder, "nobody")
        (server.folder / "password").write_text(PASSWORD)
        login = ["-U", USER, "--pwfile=password", "--auth=scram-sha-256"]
        server.run("initdb", "-D", "data", "--no-sync", "-E", "UTF8", "--locale=C", *login)
        try:
            server.start()
            yield server
        finally:
            server.stop()
