"""Whole commands, as processes: `check` beside a plain script, the flow, and `--help`.

Run it on a quiet machine: python -m benchmarks.commands [check|flow] [--data DIR] [--rows N]

Without a folder of real tables, the table is synthetic. Every timed process starts from the same
copy of the home, so no profile or verdict is carried over unless the case says so. Compiled
kernels and bytecode are warm.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from whydrift.flows import console
from whydrift.monitoring import Config, Workspace, telemetry
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL, FEATURES, REAL = "risk", 20, "credit_default_taiwan"
WHYDRIFT = str(Path(sys.executable).with_name("whydrift"))
CHECK = (WHYDRIFT, "check", MODEL, "--json")
RUN = (WHYDRIFT, "run", "--json")


@dataclass(frozen=True)
class Case:
    """``after`` runs first, untimed. A case that ``resumes`` finds the home as the last left it."""

    name: str
    command: tuple[str, ...]
    after: tuple[str, ...] = ()
    resumes: bool = False
    blocks: bool = True
    keeps_prefect: bool = True


@dataclass(frozen=True)
class Table:
    """Numbers, a binary ``target``, and the feature that the faulty version learns mirrored."""

    name: str
    rows: pd.DataFrame
    faulty: str


def cases(suite: str, home: Path) -> list[Case]:
    if suite == "flow":
        return [
            Case("run, two versions, Prefect's first start", RUN, keeps_prefect=False),
            Case("run, two versions", RUN),
            Case("run, nothing new", RUN, resumes=True, blocks=False),
        ]
    plain = (sys.executable, str(Path(__file__).with_name("plain_check.py")), str(home), MODEL)
    return [
        Case("plain script", (*plain, "1", "2")),
        Case("check, explaining both versions", CHECK),
        Case("check, the baseline's profile stored", CHECK, after=(*CHECK, "--version", "1")),
        Case("check, the verdict recorded", CHECK, resumes=True),
        Case("--help", (WHYDRIFT, "--help"), resumes=True, blocks=False),
    ]


def read_table(folder: Path | None, rows: int) -> Table:
    if folder:
        credit = pd.read_parquet(folder / f"{REAL}.parquet").sample(frac=1, random_state=0)
        return Table(REAL, credit.rename(columns={"default_next_month": "target"}), "pay_0")
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows + 20_000, FEATURES))).add_prefix("x")
    log_odds = X @ (1.5 * 0.8 ** np.arange(FEATURES)) + X["x2"] * X["x3"]
    y = (random.logistic(size=len(X)) < log_odds).astype(int)
    return Table("A synthetic table", X.assign(target=y), "x1")


def prepare(home: Path, table: Table, rows: int, trees: int) -> None:
    """Register a sound version and one trained on a mirrored feature, and freeze a snapshot."""
    validation, training = table.rows[:rows], table.rows[rows:]
    X, y = training.drop(columns="target"), training["target"]
    with Workspace(Config(home=home, tracking_uri=None)) as workspace:
        for inputs in (X, X.assign(**{table.faulty: -X[table.faulty]})):
            model = XGBClassifier(n_estimators=trees, max_depth=6, learning_rate=0.1)
            publish(workspace.registry, MODEL, model.fit(inputs, y), inputs)
        freeze_model(workspace, MODEL, validation, Roles("target"))
    validation.to_parquet(home / "validation.parquet", index=False)


def measure(case: Case, home: Path, pristine: Path, faulty: str) -> tuple[float, float]:
    """The wall and CPU seconds of one process, with its children."""
    if not case.resumes:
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

    assert done.returncode == case.blocks, done.stdout + done.stderr
    if case.blocks:
        answer = json.loads(done.stdout)
        verdict = answer.get("verdicts", [answer])[-1]
        assert verdict["findings"][0]["feature"] == faulty, verdict
    return seconds


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=["check", "flow"], default="check")
    parser.add_argument("--data", type=Path, help=f"a folder with {REAL}.parquet")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--trees", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=2)
    asked = parser.parse_args()
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_", "PREFECT_")) and name not in telemetry.SWITCHES:
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    table = read_table(asked.data, asked.rows)
    with TemporaryDirectory() as scratch:
        home, pristine = Path(scratch, "home").resolve(), Path(scratch, "pristine")
        prepare(home, table, asked.rows, asked.trees)
        shutil.copytree(home, pristine)
        timed = partial(measure, home=home, pristine=pristine, faulty=table.faulty)
        chosen, first_call = cases(asked.suite, home), timed(Case("first", CHECK))[0]
        # Taking turns spreads any disturbance over all the cases.
        seconds = np.median([list(map(timed, chosen)) for _ in range(asked.repeats)], axis=0)

    lines = []
    for case, own in zip(chosen, seconds, strict=True):
        ratios = [f"{ratio:.1f}x" if case.command == CHECK else "" for ratio in seconds[0] / own]
        lines.append((case.name, *(f"{part:.2f}" for part in own), *ratios))
    columns = ["Process", "Wall, s", "CPU, s", "Against the script", "In CPU time"]
    if asked.suite == "flow":
        columns, lines = columns[:3], [line[:3] for line in lines]
    console.show(
        f"{table.name}: {asked.rows:,} rows, {table.rows.shape[1] - 1} features. XGBoost, "
        f"{asked.trees} trees. Medians of {asked.repeats}; first check: {first_call:.2f} s.",
        console.table(columns, lines, right=columns[1:]),
    )


if __name__ == "__main__":
    main()
