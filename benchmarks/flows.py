"""The flow: what Dask gains, what a task costs, and a `run` that finds nothing new.

Run it on a quiet machine: python -m benchmarks.flows [--workers N] [--versions N] [--rows N]

The table is synthetic, and the model is a neural network, which has no fast path. Every `run` is a
process of its own that starts from the same copy of the home, against a Prefect server that is
already up. Unless a case says otherwise, each process has one thread, as if it were a machine.
"""

import argparse
import json
import logging
import os
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

from whydrift.flows import console
from whydrift.flows.quiet import quiet_variables
from whydrift.flows.server import EmbeddedServer
from whydrift.monitoring import Workspace, telemetry
from whydrift.monitoring.environment import environment
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL, FEATURES, TASKS = "risk", 40, 40
WHYDRIFT = str(Path(sys.executable).with_name("whydrift"))
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")

Row = tuple[str, str, str]


def prepare(rows: int, versions: int, width: int) -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows + 2_000, FEATURES))).add_prefix("x")
    y = (random.logistic(size=len(X)) < X @ (1.5 * 0.9 ** np.arange(FEATURES))).astype(int)
    with Workspace() as workspace, warnings.catch_warnings(action="ignore"):
        for seed in range(versions):
            model = MLPClassifier((width, width), max_iter=3, random_state=seed)
            publish(workspace.registry, MODEL, model.fit(X[rows:], y[rows:]), X)
        freeze_model(workspace, MODEL, X.assign(target=y).head(rows), Roles("target"))


class Home:
    """The prepared home, which can be put back as it was."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pristine = shutil.copytree(folder, folder.with_name("pristine"))

    def reset(self) -> None:
        shutil.rmtree(self.folder)
        shutil.copytree(self.pristine, self.folder)

    def profiles(self) -> set[str]:
        return {path.name for path in self.folder.glob("profiles/*/*.zip")}


def run(*options: str) -> tuple[float, list[dict[str, Any]]]:
    began = time.perf_counter()
    done = subprocess.run([WHYDRIFT, "run", "--json", *options], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    assert done.returncode in (0, 1), done.stdout + done.stderr
    answer = json.loads(done.stdout)
    assert not answer["notes"], answer["notes"]
    return seconds, answer["verdicts"]


@contextmanager
def standing_cluster(workers: int) -> Iterator[str]:
    """Workers that have imported whydrift already, as a lasting cluster's have."""
    from distributed import Client

    from whydrift.flows.spreading import local_cluster

    with Client(**local_cluster(workers), set_as_default=False) as client:
        client.run(_import_all)
        yield client.scheduler.address


def _import_all() -> None:
    import mlflow.sklearn  # noqa: F401

    import whydrift.flows.spreading
    import whydrift.monitoring.gate.profiling  # noqa: F401


def speed_ups(home: Home, workers: int, address: str) -> Iterator[Row]:
    alone, verdicts = run()
    expected = home.profiles()
    yield f"run, {len(verdicts)} versions, one process", f"{alone:.1f} s", ""
    home.reset()
    with environment(dict.fromkeys(ONE_THREAD, str(workers))):
        seconds, _ = run()
    yield f"run, one process of {workers} threads", f"{seconds:.1f} s", f"{alone / seconds:.2f}x"
    for name, cluster in (("a standing cluster", address), ("started for the run", str(workers))):
        home.reset()
        seconds, _ = run("--dask", cluster)
        assert home.profiles() == expected  # they are named by their SHA-256
        yield f"run, {workers} workers, {name}", f"{seconds:.1f} s", f"{alone / seconds:.2f}x"


def nothing_new() -> Iterator[Row]:
    for name, changes in (("your Prefect server", {}), ("no server", {"PREFECT_API_URL": None})):
        with environment(changes):
            seconds, verdicts = run()
        assert not verdicts
        yield f"run, nothing new, {name}", f"{seconds:.1f} s", ""


def overheads(address: str) -> Iterator[Row]:
    from prefect import flow, task
    from prefect_dask import DaskTaskRunner

    from whydrift.flows.tasks import UNCACHED, as_task

    empty = task(lambda: None, name="empty", **UNCACHED)

    @flow(task_runner=DaskTaskRunner(address=address), persist_result=False)
    def measure() -> list[Row]:
        ways = {
            "in the flow": lambda: as_task("empty", int),
            "on Dask": lambda: empty.submit().result(),
        }
        rows = []
        for name, call in ways.items():
            call()
            began = time.perf_counter()
            for _ in range(TASKS):
                call()
            each = (time.perf_counter() - began) / TASKS
            rows.append((f"one empty task, {name}", f"{1000 * each:.0f} ms", ""))
        return rows

    yield from measure()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--versions", type=int, default=2)
    parser.add_argument("--rows", type=int, default=5_000)
    parser.add_argument("--width", type=int, default=224, help="of the network's two layers")
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_", "PREFECT_")) and name not in telemetry.SWITCHES:
            del os.environ[name]

    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        places = {"WHYDRIFT_HOME": str(folder / "home"), "PREFECT_HOME": str(folder / "client")}
        os.environ.update(ONE_THREAD | quiet_variables() | places)
        with EmbeddedServer(folder / "prefect") as server:
            prepare(asked.rows, asked.versions, asked.width)
            home = Home(folder / "home")
            with server.connected() as url, standing_cluster(asked.workers) as address:
                os.environ["PREFECT_API_URL"] = url
                rows = [*speed_ups(home, asked.workers, address), *nothing_new()]
                rows += overheads(address)
    console.show(
        f"Synthetic table of {asked.rows:,} rows and {FEATURES} features; a network with two "
        f"layers of {asked.width}; {os.cpu_count()} cores; one sample each.",
        console.table(["Case", "Wall", "Speed-up"], rows, right=["Wall", "Speed-up"]),
    )


if __name__ == "__main__":
    main()
