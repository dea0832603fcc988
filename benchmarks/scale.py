"""Time and peak memory of whole commands on a long table, a wide table and a large registry.

python -m benchmarks.scale [--data DIR] [--size 0.1] [--only long|wide|registry]

The long table is nyc_flights_2013.parquet from DIR, or else a synthetic one of its shape; the
others are synthetic. In the registry, all but the last three versions get a copy of one real
verdict, since checking a thousand takes a thousand times as long as checking one.
Exits 1 if a command fails or needs more than 4 GB.
"""

import argparse
import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from xgboost import XGBRegressor

from whydrift.monitoring import Config, Settings, Workspace
from whydrift.monitoring.checking import check_version
from whydrift.monitoring.checking.recording import RUN_TAG, STATUS_TAG
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL, TARGET = "model", "arr_delay"
MOST_BYTES = 4e9
UNCHECKED = 3
Commands = Iterator[tuple[str, list[str]]]

# A child's peak memory starts at its parent's, so a small process stands between us.
_LAUNCHER = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 1 if sys.platform == "darwin" else 1024
print(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)
"""


def synthetic(rows: int, features: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, features)).round(4)
    target = np.tanh(values) @ (1 / np.arange(1, features + 1)) + random.normal(0, 0.3, rows)
    return pd.DataFrame(values).add_prefix("x").assign(**{TARGET: target})


def publish_two(workspace: Workspace, table: pd.DataFrame, trees: int = 200) -> None:
    """A baseline and a harmless retrain."""
    usable = table.select_dtypes(exclude=["datetime", "datetimetz"])
    usable = usable.astype(dict.fromkeys(usable.select_dtypes(exclude="number"), "category"))
    rows = usable.sample(min(len(usable), 50_000), random_state=0).dropna(subset=TARGET)
    for seed in (1, 2):
        model = XGBRegressor(
            n_estimators=trees,
            learning_rate=0.1,
            max_bin=32,
            subsample=0.8,
            colsample_bynode=min(1, 50 / rows.shape[1]),
            enable_categorical=True,
            random_state=seed,
        )
        publish(workspace.registry, MODEL, model.fit(rows.drop(columns=TARGET), rows[TARGET]))


def on_table(workspace: Workspace, table: pd.DataFrame, *, drift: bool) -> Commands:
    publish_two(workspace, table)
    file = str(workspace.config.home / "table.csv")
    table.to_csv(file, index=False)
    shape = f"{len(table):,} x {table.shape[1]:,}"
    yield shape, ["freeze", MODEL, file, "--target", TARGET]
    yield shape, ["check", MODEL]
    if drift:
        yield shape, ["drift", MODEL, file]


def long(workspace: Workspace, size: float, data: Path | None) -> Commands:
    table = pd.read_parquet(data / "nyc_flights_2013.parquet") if data else synthetic(336_776, 16)
    return on_table(workspace, table.sample(frac=size, random_state=0).sort_index(), drift=True)


def wide(workspace: Workspace, size: float, _: Path | None) -> Commands:
    return on_table(workspace, synthetic(5000, round(1000 * size)), drift=False)


def registry(workspace: Workspace, size: float, _: Path | None) -> Commands:
    table, versions = synthetic(2000, 10), round(1000 * size)
    publish_two(workspace, table, trees=30)
    freeze_model(workspace, MODEL, table, Roles(TARGET))
    for number in (1, 2):
        version = workspace.registry.resolve(MODEL, number)
        stored = check_version(workspace, version, Settings()).stored
    real = workspace.record.verdicts.load(stored.entry)
    with workspace.registry.connection.client() as client:
        for number in range(3, versions + 1):
            tags = {}
            if number <= versions - UNCHECKED:
                tags = {RUN_TAG: stored.run_id, STATUS_TAG: stored.status}
                subject = replace(real.subject, version=number)
                workspace.record.verdicts.add(subject, real.verdict, real.evidence, alert=False)
            client.create_model_version(MODEL, version.source, tags=tags)
    for command in (["check", MODEL], ["run"], ["report", MODEL], ["verify"]):
        yield f"{versions:,} versions", command


def measure(label: str, command: list[str], home: Path) -> bool:
    """Print one row, and say whether the command reached a result within the memory."""
    whydrift = str(Path(sys.executable).with_name("whydrift"))
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, whydrift, *command],
        cwd=home,
        env=os.environ | {"WHYDRIFT_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    wall, (code, cpu, peak) = time.perf_counter() - began, map(float, done.stdout.split())
    print(f"| {label} | `{command[0]}` | {wall:.1f} | {cpu:.1f} | {peak / 1e9:.2f} |", flush=True)
    reached = code == 0 or (code == 1 and command[0] != "verify")
    if not reached:
        print(f"It exited {code:.0f}. {done.stderr[-1000:]}")
    return reached and peak < MOST_BYTES


def main() -> int:
    cases = {case.__name__: case for case in (long, wide, registry)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--size", type=float, default=1, help="a share of the full size")
    parser.add_argument("--only", choices=cases)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in list(os.environ):  # never the user's own servers
        if name.startswith(("WHYDRIFT_", "PREFECT_API_", "MLFLOW_TRACKING_", "MLFLOW_REGISTRY_")):
            del os.environ[name]
    print("| Input | Command | Wall, s | CPU, s | Peak memory, GB |\n|---|---|--:|--:|--:|")
    results = []
    for case in [cases[arguments.only]] if arguments.only else cases.values():
        with TemporaryDirectory() as home, Workspace(Config(home=Path(home))) as workspace:
            for label, command in case(workspace, arguments.size, arguments.data):
                results.append(measure(label, command, Path(home)))
                if not results[-1]:
                    break
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
