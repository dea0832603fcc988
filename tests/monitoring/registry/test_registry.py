"""The registry, on a real MLflow store."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import mlflow
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.entities.model_registry import ModelVersionSearch
from mlflow.store.entities import PagedList
from mlflow.utils.validation import _validate_metric_name

from tests.support.lending import client
from tests.support.stores import copy_mlflow_database
from whydrift.explainers.errors import ModelError
from whydrift.monitoring.config import Config
from whydrift.monitoring.registry import ModelVersion, Registry, RegistryError, versions
from whydrift.monitoring.registry.connection import create_database
from whydrift.monitoring.registry.runs import RunContent, metric_key

MODEL_CODE = """
import mlflow
from shipped import FACTOR

class Scaled(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        return model_input["x"].to_numpy() * FACTOR

mlflow.models.set_model(Scaled())
"""


def save_scaled(folder, factor):
    """A model whose behaviour lies in a module that it ships."""
    folder.mkdir()
    (folder / "shipped.py").write_text(f"FACTOR = {factor}")
    (folder / "scaled.py").write_text(MODEL_CODE)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        mlflow.pyfunc.save_model(
            folder / "model",
            python_model=folder / "scaled.py",
            code_paths=[folder / "shipped.py"],
            signature=mlflow.models.infer_signature(pd.DataFrame({"x": [1.0]})),
            pip_requirements=[],
        )
    del sys.modules["shipped"]
    return ModelVersion("scaled", None, str(folder / "model"))


@pytest.mark.parametrize("name", ["it's", 'a "b"', "'\"", "50%_x", "a@b#c?d", "신용 [red]", "a\\b"])
def test_any_name_finds_its_own_versions_and_aliases(workspace, name):
    for registered, count in ((name, 3), ("50ab_x", 1)):
        client(workspace).create_registered_model(registered)
        for _ in range(count):
            client(workspace).create_model_version(registered, "file:///nowhere")
    client(workspace).set_registered_model_alias(name, "champion", "2")
    client(workspace).delete_model_version(name, "3")
    found = workspace.registry.versions(name)
    assert [(one.number, one.aliases) for one in found] == [(1, ()), (2, ("champion",))]
    assert workspace.registry.resolve(name, "@champion") == workspace.registry.resolve(name)


def test_every_page_is_read_and_numbers_sort_as_numbers(workspace, monkeypatch):
    monkeypatch.setattr(versions, "PAGE", 4)
    client(workspace).create_registered_model("many")
    for _ in range(11):
        client(workspace).create_model_version("many", "file:///nowhere")
    assert [one.number for one in workspace.registry.versions("many")] == list(range(1, 12))


def test_a_version_that_is_updated_between_two_pages_is_not_lost(workspace, monkeypatch):
    monkeypatch.setattr(versions, "PAGE", 2)
    client(workspace).create_registered_model("busy")
    for _ in range(4):
        client(workspace).create_model_version("busy", "file:///nowhere")
    search = mlflow.MlflowClient.search_model_versions

    def search_then_update(self, **arguments):
        page = search(self, **arguments)
        self.update_model_version("busy", "1", "described meanwhile")
        return page

    monkeypatch.setattr(mlflow.MlflowClient, "search_model_versions", search_then_update)
    assert [one.number for one in workspace.registry.versions("busy")] == [1, 2, 3, 4]


def test_a_run_takes_a_name_longer_than_mlflows_column(workspace):
    content = RunContent(name="m" * 300, tags={}, params={}, metrics={}, files={"a.txt": b"a"})
    run = workspace.runs.start(content)
    assert client(workspace).get_run(run.id).info.run_name == "m" * 250


def test_each_version_runs_the_code_that_it_ships(workspace, tmp_path):
    saved = {factor: save_scaled(tmp_path / str(factor), factor) for factor in (2, 5)}
    for factor, version in saved.items():
        with workspace.registry.load(version) as model:
            assert model.predict(pd.DataFrame({"x": [1.0, 2.0]})).ravel().tolist() == [
                factor,
                2 * factor,
            ]


def test_two_versions_that_are_open_at_once_keep_their_own_code(workspace, tmp_path):
    saved = [save_scaled(tmp_path / str(factor), factor) for factor in (2, 5)]
    with workspace.registry.load(saved[0]) as first, workspace.registry.load(saved[1]) as second:
        rows = pd.DataFrame({"x": [1.0]})
        assert [model.predict(rows).item() for model in (first, second)] == [2, 5]
    assert "shipped" not in sys.modules


def test_unity_catalogs_search_results_get_their_tags(workspace, monkeypatch):
    client(workspace).create_registered_model("managed")
    client(workspace).create_model_version("managed", "file:///nowhere", tags={"team": "risk"})
    found = PagedList([ModelVersionSearch("managed", "1", 0)], None)
    monkeypatch.setattr(mlflow.MlflowClient, "search_model_versions", lambda *_, **__: found)
    monkeypatch.setattr(Registry, "_is_managed", True)
    assert [one.tags for one in workspace.registry.versions("managed")] == [{"team": "risk"}]


def test_the_hash_follows_the_files_and_not_their_place(workspace, tmp_path):
    def sha256(folder):
        with workspace.registry.fetch(ModelVersion("scaled", None, str(folder))) as artifact:
            return artifact.sha256

    original = save_scaled(tmp_path / "first", 2).source
    copy = shutil.copytree(original, tmp_path / "copy")
    (copy / "code" / "__pycache__").mkdir(exist_ok=True)
    (copy / "code" / "__pycache__" / "shipped.pyc").touch()
    assert sha256(copy) == sha256(original)
    (copy / "code" / "shipped.py").write_text("FACTOR = 3")
    assert sha256(copy) != sha256(original)


def test_a_missing_library_is_named(workspace, tmp_path):
    version = save_scaled(tmp_path / "first", 2)
    (tmp_path / "first" / "model" / "code" / "shipped.py").write_text("import not_installed")
    with pytest.raises(ModelError, match="not_installed"), workspace.registry.load(version):
        pass


def test_racing_first_starts_make_one_sound_store(tmp_path):
    home = tmp_path / "50% of a home"
    home.mkdir()
    (home / "mlflow.db.new").write_text("left by a killed process")
    script = "from whydrift.monitoring import Workspace; print(Workspace().registry.names())"
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", script],
            env=os.environ | {"WHYDRIFT_HOME": str(home)},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(2)
    ]
    assert [racer.communicate()[0] for racer in racers] == ["[]\n"] * 2
    assert [path.name for path in tmp_path.iterdir()] == [home.name]


def test_a_failed_migration_leaves_no_store(tmp_path, monkeypatch):
    monkeypatch.setattr("mlflow.store.db.utils._upgrade_db", lambda engine: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        create_database(tmp_path / "mlflow.db")
    assert not (tmp_path / "mlflow.db").exists()


def test_an_older_mlflows_store_is_not_migrated(empty_mlflow_database, tmp_path):
    copy_mlflow_database(empty_mlflow_database, tmp_path)
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as connection:
        connection.execute("DROP TABLE webhook_events")
    before = (tmp_path / "mlflow.db").read_bytes()
    with pytest.raises(RegistryError, match="mlflow db upgrade"):
        Registry(Config(home=tmp_path)).names()
    assert (tmp_path / "mlflow.db").read_bytes() == before


def test_only_runs_whose_process_is_gone_are_closed(workspace):
    content = RunContent(name="open", tags={}, params={}, metrics={}, files={"a.txt": b"a"})
    alive, dead = workspace.runs.start(content), workspace.runs.start(content)
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    client(workspace).set_tag(dead.id, "whydrift.process", f"{socket.gethostname()}:{ended.pid}")
    workspace.runs.close_abandoned()
    statuses = [client(workspace).get_run(run.id).info.status for run in (alive, dead)]
    assert statuses == ["RUNNING", "KILLED"]


@given(st.lists(st.text() | st.text("./ a_[", max_size=4), min_size=2, max_size=2, unique=True))
def test_any_two_names_make_two_valid_metric_keys(names):
    keys = {metric_key("importance", name) for name in names}
    assert len(keys) == 2
    for key in keys:
        _validate_metric_name(key)
