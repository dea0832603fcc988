"""Time `whydrift report`, start-up and logging to MLflow included.

    python -m benchmarks.report [--features 50] [--repeats 3]

The record holds three versions of an XGBoost model on a synthetic table; the last one is faulty.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from whydrift.monitoring import Settings, Workspace, telemetry
from whydrift.monitoring.checking.sequence import check_version
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL, ROWS, TARGET_SECONDS = "wide", 5_000, 5


def fill(features: int) -> None:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2 * ROWS, features))).add_prefix("feature_")
    margin = np.tanh(X) @ (2 / np.sqrt(np.arange(1, features + 1)))
    y = (random.logistic(size=len(X)) < margin).astype(int)
    training, mirrored = X[:ROWS], X[:ROWS].assign(feature_0=lambda rows: -rows["feature_0"])
    with Workspace() as workspace:
        versions = []
        for seed, rows in enumerate([training, training, mirrored]):
            model = XGBClassifier(n_estimators=60, max_depth=4, subsample=0.8, random_state=seed)
            versions.append(publish(workspace.registry, MODEL, model.fit(rows, y[:ROWS]), rows))
        freeze_model(workspace, MODEL, X.assign(y=y)[ROWS:], Roles("y"))
        outcomes = [check_version(workspace, version, Settings()) for version in versions]
    if outcomes[-1].status != "fail":
        raise SystemExit(f"The faulty version should fail: {outcomes[-1].verdict}")


def timed(out: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    command = [str(Path(sys.executable).with_name("whydrift")), "report", MODEL, "--out", str(out)]
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("WHYDRIFT_", "MLFLOW_"))]:
        if name not in telemetry.SWITCHES:
            del os.environ[name]
    with TemporaryDirectory() as folder:
        os.environ["WHYDRIFT_HOME"] = folder
        fill(options.features)
        print(f"{options.features} features; medians of {options.repeats} runs")
        print(f"The target for 50 features is {TARGET_SECONDS} s.\n")
        print("| Format | Seconds | CPU seconds | MB |\n|---|---:|---:|---:|")
        for suffix in ("html", "pdf", "zip"):
            out = Path(folder, f"report.{suffix}")
            runs = [timed(out) for _ in range(options.repeats)]
            wall, cpu = map(statistics.median, zip(*runs, strict=True))
            print(f"| {suffix} | {wall:.1f} | {cpu:.1f} | {out.stat().st_size / 1e6:.1f} |")


if __name__ == "__main__":
    main()
