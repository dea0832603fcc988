"""Which files of fresh data are due."""

import os
import shutil
import time

import fsspec
import pytest

from tests.support import lending
from tests.support.lending import MODEL, client
from whydrift.explainers.errors import InputError
from whydrift.monitoring.checking.arrivals import FreshSource
from whydrift.monitoring.config import Config
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.workspace import Workspace


def rows(part=0, drift=0.0):
    table = lending.table().training.iloc[1_000 * part :].head(1_000)
    return table.assign(debt_to_income=table["debt_to_income"] + drift)


def write(path, table, days_ago=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_parquet(path)
    os.utime(path, (time.time() - days_ago * 86_400,) * 2)


def due(pattern, **config):
    with Workspace(Config(fresh_data=str(pattern), **config)) as workspace:
        arrivals = FreshSource(workspace, MODEL).pending(Settings())
    return arrivals and [arrival.path.rpartition("/")[2] for arrival in arrivals]


def check_all(pattern, **config):
    with Workspace(Config(fresh_data=str(pattern), **config)) as workspace:
        source = FreshSource(workspace, MODEL)
        return [source.check(arrival, Settings()) for arrival in source.pending(Settings())]


def test_old_files_are_history_and_the_newest_follows_the_version_in_use(loans, tmp_path):
    write(tmp_path / "b.parquet", rows(0, drift=0.2), days_ago=2)
    write(tmp_path / "a.parquet", rows(1), days_ago=1)
    assert [outcome.status for outcome in check_all(tmp_path)] == ["fail", "pass"]
    assert (loans.record.alerts.open(), due(tmp_path)) == ([], [])

    write(tmp_path / "c.parquet", rows(2, drift=0.2))
    write(tmp_path / "d.parquet", rows(3))
    assert [bool(outcome.alert) for outcome in check_all(tmp_path)] == [True, False]
    client(loans).set_registered_model_alias(MODEL, "champion", "2")
    assert due(tmp_path) == ["d.parquet"]


def test_a_bad_file_stays_due_stops_no_other_and_alerts_once(loans, tmp_path):
    write(tmp_path / "a.parquet", rows(), days_ago=1)
    (tmp_path / "b.parquet").write_text("half a file")
    assert [outcome.status for outcome in check_all(tmp_path)] == ["pass", "error"]
    assert [bool(check_all(tmp_path)[0].alert) for _ in range(3)] == [False, True, False]


def test_unfinished_and_hidden_files_are_passed_over_and_a_folder_is_one_table(loans, tmp_path):
    assert due(tmp_path) is due(tmp_path / "absent" / "*.csv") is None
    for name in ("x.tmp", ".x.parquet", "_SUCCESS", "~$x.xlsx", "empty/_temporary/0.parquet"):
        write(tmp_path / name, rows())
    for part in (0, 1):
        write(tmp_path / "day=1" / f"{part}.parquet", rows(part))
    (outcome,) = check_all(tmp_path)
    assert outcome.evidence.extras["window_rows"] == 2_000
    assert due(tmp_path / "day=*") == []
    write(tmp_path / "day=1" / "2.parquet", rows(2))
    assert due(tmp_path / "day=*") == ["day=1"]


def test_a_marker_counts_only_with_its_verdict(loans, home, tmp_path):
    backup = f"sqlite:///{shutil.copy(home / 'whydrift.db', home / 'backup.db')}"
    write(tmp_path / "a.parquet", rows())
    check_all(tmp_path)
    assert (due(tmp_path), due(tmp_path, database_url=backup)) == ([], ["a.parquet"])


def test_fresh_data_and_storage_may_be_at_any_fsspec_url(loans, home, tmp_path):
    memory, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    memory.put(str(home / "snapshots"), f"{root}/storage/snapshots", recursive=True)
    memory.pipe_file(f"{root}/loans/a.parquet", rows().to_parquet())
    where = {"pattern": root + "/{model}/*.parquet", "storage_url": f"{root}/storage"}
    assert [outcome.status for outcome in check_all(**where)] == ["pass"]
    assert due(**where) == []
    memory.rm(root, recursive=True)


def test_an_unknown_reading_option_is_refused(loans, tmp_path):
    with pytest.raises(InputError, match="no option 'separator'"):
        due(tmp_path, fresh_options={"separator": ";"})
