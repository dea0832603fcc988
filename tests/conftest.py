"""Every test has a home of its own, deaf to the developer's servers and settings."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from tests.support.stores import copy_mlflow_database
from whydrift.flows import cli
from whydrift.monitoring import telemetry

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_configure(config):
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_", "PREFECT_")) and name not in telemetry.SWITCHES:
            del os.environ[name]
    prefect_home = TemporaryDirectory(ignore_cleanup_errors=True)
    config.add_cleanup(prefect_home.cleanup)
    os.environ["PREFECT_HOME"] = prefect_home.name


def pytest_collection_modifyitems(items):
    """The many short files go last, so that both test processes finish together."""
    items.sort(key=lambda item: "explainers" in item.path.parts)


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """WHYDRIFT_HOME, not yet made. Whatever a test does to the environment is undone."""
    before = dict(os.environ)
    os.environ["WHYDRIFT_HOME"] = str(tmp_path_factory.mktemp("home") / ".whydrift")
    yield Path(os.environ["WHYDRIFT_HOME"])
    if mlflow := sys.modules.get("mlflow"):
        mlflow.set_tracking_uri(None)
        mlflow.set_registry_uri(None)
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="session")
def empty_mlflow_database(request, tmp_path_factory):
    """A migrated MLflow database. Migrating takes seconds, so it is kept between runs."""
    from importlib.metadata import version

    from whydrift.monitoring.registry.connection import create_database

    cache = getattr(request.config, "cache", None)
    folder = cache.mkdir("mlflow") if cache else tmp_path_factory.mktemp("mlflow")
    database = folder / f"{version('mlflow')}.db"
    create_database(database)
    return database


@pytest.fixture
def workspace(home, empty_mlflow_database):
    """The workspace that commands run by the test will open, with an empty MLflow store."""
    from whydrift.monitoring.workspace import Workspace

    home.mkdir(exist_ok=True)
    copy_mlflow_database(empty_mlflow_database, home)
    with Workspace() as opened:
        yield opened


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def whydrift(capsys):
    """Run a command in this process: ``whydrift("check", "credit", "--json").json``."""

    def run(*arguments):
        capsys.readouterr()
        code = cli.invoke([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return run
