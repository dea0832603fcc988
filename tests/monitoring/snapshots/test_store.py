import json
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pandas as pd
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem

from tests.support.applicants import applicants, fit_pipeline
from whydrift.explainers import as_model
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.snapshots import (
    Roles,
    SnapshotError,
    SnapshotStore,
    freeze_table,
    write_atomically,
)


@pytest.fixture(scope="module")
def snapshot():
    model = as_model(fit_pipeline(applicants(seed=1)))
    return freeze_table(applicants(), [model], Roles("outcome", time="opened")).snapshot


@pytest.mark.parametrize("url", ["{}/new [folder]", "memory://{}"])
def test_a_stored_snapshot_comes_back_whole(snapshot, tmp_path, url):
    store = SnapshotStore(url.format(tmp_path))
    store.save(snapshot)
    loaded = store.load(snapshot.hash)
    pd.testing.assert_frame_equal(loaded.frame, snapshot.frame)
    assert (loaded.roles, loaded.suite) == (snapshot.roles, snapshot.suite)


def rewrite(path, rows=slice(None), **manifest):
    table = pq.read_table(path)
    footer = json.loads(table.schema.metadata[b"whydrift"]) | manifest
    pq.write_table(table[rows].replace_schema_metadata({"whydrift": json.dumps(footer)}), path)


@pytest.mark.parametrize(
    "alter",
    [
        lambda path: rewrite(path, slice(1, None)),
        lambda path: rewrite(path, metric="accuracy"),
        lambda path: rewrite(path, suite=[]),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: pd.read_parquet(path).to_parquet(path),
        lambda path: path.unlink(),
    ],
)
def test_an_altered_snapshot_is_refused_until_it_is_frozen_again(snapshot, tmp_path, alter):
    store = SnapshotStore(tmp_path)
    store.save(snapshot)
    alter(tmp_path / f"{snapshot.hash}.parquet")
    with pytest.raises(SnapshotError, match=r"altered|missing"):
        store.load(snapshot.hash)
    store.save(snapshot)
    assert store.load(snapshot.hash).rows == 300


def test_a_newer_format_is_refused_untouched(snapshot, tmp_path):
    store, path = SnapshotStore(tmp_path), tmp_path / f"{snapshot.hash}.parquet"
    store.save(snapshot)
    rewrite(path, format=2)
    before = path.read_bytes()
    with pytest.raises(SnapshotError, match="Upgrade"):
        store.save(snapshot)
    assert path.read_bytes() == before


def test_a_failed_write_leaves_nothing(snapshot, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(LocalFileSystem, "mv", full)
    with pytest.raises(UnavailableError, match="No space left"):
        SnapshotStore(tmp_path).save(snapshot)
    assert list(tmp_path.iterdir()) == []


def test_an_outage_is_no_lost_snapshot_and_shows_no_secret(snapshot, monkeypatch):
    def refused(*_):
        raise RuntimeError("the key hunter2 has expired")

    store = SnapshotStore("memory://ann:hunter2@outage")
    monkeypatch.setattr(MemoryFileSystem, "cat_file", refused)
    for attempt in (lambda: store.load(snapshot.hash), lambda: store.save(snapshot)):
        with pytest.raises(UnavailableError, match="memory://outage") as error:
            attempt()
        assert "hunter2" not in str(error.value)


def test_an_object_store_is_never_asked_to_move_or_delete(tmp_path, monkeypatch):
    for forbidden in ("mv", "rm", "rm_file", "cp_file"):
        monkeypatch.setattr(MemoryFileSystem, forbidden, None)
    bucket = AsyncFileSystemWrapper(MemoryFileSystem(), asynchronous=False)
    write_atomically(bucket, f"{tmp_path}/file", b"whole")
    assert bucket.cat_file(f"{tmp_path}/file") == b"whole"


def test_writers_that_race_all_succeed_and_clear_a_dead_ones_draft(tmp_path):
    (tmp_path / "file.0123.tmp").write_bytes(b"wh")

    def write(_):
        write_atomically(fsspec.filesystem("file"), f"{tmp_path}/file", b"whole")
        return (tmp_path / "file").read_bytes()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write, range(64))) == {b"whole"}
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
