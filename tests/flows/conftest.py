import shutil

import pytest

from tests.support import lending
from tests.support.stores import copy_mlflow_database
from whydrift.monitoring.config import Config
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.workspace import Workspace


@pytest.fixture(scope="session")
def lending_home(tmp_path_factory, empty_mlflow_database):
    folder = tmp_path_factory.mktemp("lending")
    copy_mlflow_database(empty_mlflow_database, folder)
    with Workspace(Config(home=folder)) as workspace:
        lending.fill(workspace)
    return folder


@pytest.fixture
def loans(home, lending_home):
    """A workspace with versions 1 and 2 sound, 3 faulty, and a snapshot. Nothing is checked yet."""
    shutil.copytree(lending_home, home, ignore=shutil.ignore_patterns("mlruns"))
    copy_mlflow_database(lending_home / "mlflow.db", home)
    with Workspace() as workspace:
        yield workspace


@pytest.fixture
def loaded(monkeypatch):
    """The labels of the models that get loaded from now on."""
    labels, original = [], Artifact.open

    def spy(artifact):
        labels.append(artifact.label)
        return original(artifact)

    monkeypatch.setattr(Artifact, "open", spy)
    return labels
