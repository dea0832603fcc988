"""Blocks of features, and real Dask workers."""

import pickle
import shutil

import pytest

from tests.support import lending
from tests.support.lending import MODEL
from tests.support.postgres import free_port
from whydrift.flows import spreading
from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
from whydrift.monitoring.gate.profiling import measure_block, profile
from whydrift.monitoring.gate.settings import Settings

# The first worker to predict with this model dies on the spot.
KILLS_ONCE = """
import multiprocessing, os
if multiprocessing.parent_process():
    try:
        os.mkdir({!r})
        os.kill(os.getpid(), 9)
    except FileExistsError:
        pass
"""


@pytest.mark.parametrize(
    "options",
    [{"segments": "region"}, {"settings": Settings(scale="margin")}, {"y": None}],
    ids=["segments", "margins", "no labels"],
)
def test_a_profile_from_blocks_has_the_same_bytes(options):
    table = lending.table()
    rows = table.validation.head(900)
    given = {
        "model": lending.sound(1),
        "X": rows[table.features],
        "y": rows[table.target],
    } | options
    blocks = [
        pickle.loads(pickle.dumps(measure_block(**given, block=n, blocks=4))) for n in range(4)
    ]
    assert profile(**given, measured=blocks).to_bytes() == profile(**given).to_bytes()


@pytest.mark.usefixtures("prefect")
class TestOnACluster:
    def test_two_workers_give_the_same_profiles_although_one_is_killed(
        self, loans, whydrift, home, loaded, tmp_path, monkeypatch, prefect
    ):
        loans.record.decisions.pin(MODEL, 2, "to start from")
        killed = tmp_path / "killed"
        lending.register(loans, lending.Scripted(KILLS_ONCE.format(str(killed))))
        submit = spreading._submit

        def some_in_blocks(runner, order, spare_workers):
            assert len(pickle.dumps(order)) < 2_000
            return submit(runner, order, 1 if order.version == 2 else 2)

        monkeypatch.setattr(spreading, "_submit", some_in_blocks)
        result = whydrift("run", "--dask", 2, "--json").json
        assert (result["notes"], loaded, killed.exists()) == ([], [], True)
        assert [one["status"] for one in result["verdicts"]] == ["baseline", "fail", "fail"]
        assert "explain loans 3, block 2" in {task.name for task in prefect.read_task_runs()}

        spread = {path.name for path in home.glob("profiles/*/*.zip")}  # named by their SHA-256
        shutil.rmtree(home / "profiles")
        bench = Bench.open(loans, current_snapshot_hash(loans, MODEL), Settings())
        for version in loans.registry.versions(MODEL)[1:]:
            bench.profile_of(loans.registry, version)
        assert {path.name for path in home.glob("profiles/*/*.zip")} == spread
        assert len(spread) == 3

    def test_without_its_cluster_the_flow_does_the_work(self, one_version, whydrift, monkeypatch):
        monkeypatch.setattr(spreading, "CONNECT_SECONDS", 0.5)
        address = f"tcp://127.0.0.1:{free_port()}"
        result = whydrift("run", "--dask", address, "--json")
        assert (result.code, result.json["verdicts"][0]["status"]) == (0, "baseline")
        assert f"Dask at {address} does not answer" in result.err
