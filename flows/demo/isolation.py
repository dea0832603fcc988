"""Keeps the demo away from the user's registry, record, Prefect server and alert receivers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whydrift.explainers.errors import InputError
from whydrift.monitoring import telemetry
from whydrift.monitoring.environment import environment

_MARKER = ".whydrift-demo"
_THEIRS = ("WHYDRIFT_", "MLFLOW_", "_MLFLOW_", "PREFECT_", "DATABRICKS_", "OTEL_")


@contextmanager
def isolated(folder: Path) -> Iterator[None]:
    """Make ``folder`` the home, and hide every setting that points elsewhere.

    Enter this before Prefect is imported, which is when it reads the user's profile.
    """
    home = folder.resolve()
    if home.exists() and not (home / _MARKER).exists() and any(home.iterdir()):
        raise InputError(f"{folder} holds files that are not the demo's. Choose another --folder.")
    home.mkdir(parents=True, exist_ok=True)
    (home / _MARKER).touch()
    kept = {*telemetry.SWITCHES, "WHYDRIFT_DEBUG"}
    hidden: dict[str, str | None] = {
        name: None for name in os.environ if name.upper().startswith(_THEIRS) and name not in kept
    }
    own = {"WHYDRIFT_HOME": str(home), "PREFECT_HOME": str(home / "prefect")}
    with environment(hidden | own):
        yield
