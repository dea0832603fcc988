"""Whole commands, as processes: `check` beside a plain script, the flow, and `--help`.

Run it on a quiet machine: python -m benchmarks.commands [--rows N] [--trees N] [--repeats N]

The table is synthetic. Every timed process starts from the same copy of the home, so no profile
or verdict is carried over unless the case says so. Compiled kernels and bytecode are warm.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from whydrift.flows import console
from whydrift.monitoring import Config, Workspace, telemetry
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL, FEATURES, FAULTY = "risk", 20, "x1"
WHYDRIFT = str(Path(sys.executable).with_name("whydrift"))
CHECK = (WHYDRIFT, "check", MODEL, "--json")
RUN = (WHYDRIFT, "run", "--json")


@dataclass(frozen=True)
class Case:
    """``after`` runs first, untimed. ``blames`` is the feature that the answer must name."""

    name: str
    command: tuple[str, ...]
    after: tuple[str, ...] = ()
    blames: str | None = FAULTY
    keeps_prefect: bool = True


def cases(home: Path) -> list[Case]:
    plain = (sys.executable, str(Path(__file__).with_name("plain_check.py")), str(home), MODEL)
    return [
        Case("plain script", (*plain, "1", "2")),
        Case("check, explaining both versions", CHECK),
        Case("check, the baseline's profile stored", CHECK, after=(*CHECK, "--version", "1")),
        Case("check, the verdict recorded", CHECK, after=CHECK),
        Case("run, first start of Prefect", RUN, keeps_prefect=False),
        Case("run, two new versions", RUN),
        Case("run, nothing new", RUN, after=RUN, blames=None),
        Case("--help", (WHYDRIFT, "--help"), blames=None),
    ]


def prepare(home: Path, rows: int, trees: int) -> None:
    """Register a sound version and one trained on a mirrored feature, and freeze a snapshot."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows + 20_000, FEATURES))).add_prefix("x")
    log_odds = X @ (1.5 * 0.8 ** np.arange(FEATURES)) + X["x2"] * X["x3"]
    y = (random.logistic(size=len(X)) < log_odds).astype(int)
    validation = X.assign(target=y).head(rows)
    with Workspace(Config(home=home, tracking_uri=None)) as workspace:
        for inputs in (X[rows:], X[rows:].assign(**{FAULTY: -X[FAULTY]})):
            model = XGBClassifier(n_estimators=trees, max_depth=6, learning_rate=0.1)
            publish(workspace.registry, MODEL, model.fit(inputs, y[rows:]), inputs)
        freeze_model(workspace, MODEL, validation, Roles("target"))
    validation.to_parquet(home / "validation.parquet")


def measure(case: Case, home: Path, pristine: Path) -> tuple[float, float]:
    """The wall and CPU seconds of one process, with its children."""
    for made in home.iterdir():
        if made.name != "prefect" or not case.keeps_prefect:
            shutil.rmtree(made) if made.is_dir() else made.unlink()
    shutil.copytree(pristine, home, dirs_exist_ok=True)
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": f"sqlite:///{home}/mlflow.db",
        "PREFECT_HOME": str(home / "prefect"),
        "WHYDRIFT_HOME": str(home),
    }
    options = {"cwd": home, "env": environment, "capture_output": True, "text": True}
    if case.after:
        subprocess.run(case.after, **options)
    began, used = time.perf_counter(), _children_cpu()
    done = subprocess.run(case.command, **options)
    seconds = time.perf_counter() - began, _children_cpu() - used

    assert done.returncode == (1 if case.blames else 0), done.stdout + done.stderr
    if case.blames:
        answer = json.loads(done.stdout)
        verdict = answer.get("verdicts", [answer])[-1]
        assert verdict["findings"][0]["feature"] == case.blames, verdict
    return seconds


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--trees", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="cases whose name holds this, and the script")
    asked = parser.parse_args()
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_", "PREFECT_")) and name not in telemetry.SWITCHES:
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    with TemporaryDirectory() as scratch:
        home, pristine = Path(scratch, "home").resolve(), Path(scratch, "pristine")
        prepare(home, asked.rows, asked.trees)
        shutil.copytree(home, pristine)
        script, *ours = cases(home)
        chosen = [script, *(case for case in ours if asked.only in case.name)]
        first_call = measure(ours[0], home, pristine)[0]
        # Taking turns spreads any disturbance over all the cases.
        rounds = [[measure(case, home, pristine) for case in chosen] for _ in range(asked.repeats)]

    medians = [
        [statistics.median(seconds) for seconds in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]
    table = [
        (
            case.name,
            f"{wall:.2f}",
            f"{cpu:.2f}",
            f"{medians[0][0] / wall:.1f}x" if "check" in case.name else "",
        )
        for case, (wall, cpu) in zip(chosen, medians, strict=True)
    ]
    columns = ["Process", "Wall, s", "CPU, s", "Against the script"]
    console.show(
        f"Synthetic table of {asked.rows:,} rows and {FEATURES} features; XGBoost, {asked.trees} "
        f"trees; medians of {asked.repeats}. The first check took {first_call:.2f} s.",
        console.table(columns, table, right=columns[1:]),
    )


if __name__ == "__main__":
    main()
