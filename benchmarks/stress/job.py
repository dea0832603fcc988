"""The job under stress, from an empty home to an approval, and the state that it must leave."""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd
import sqlalchemy as sa
from sklearn.linear_model import LinearRegression

from benchmarks.stress.workers import Work
from whydrift.flows import cli, console
from whydrift.monitoring.failures import describe
from whydrift.monitoring.record import schema
from whydrift.monitoring.verification.audit import verify
from whydrift.monitoring.workspace import Workspace

MODEL = "prices"


@dataclass(frozen=True)
class Step:
    """``ours`` is False for what the user does in MLflow, which is spared all mishaps."""

    name: str
    work: Work
    code: int = 0
    ours: bool = True


def prepare(folder: Path) -> list[Step]:
    """Save a synthetic table, a sound model and a faulty one, and return the steps."""
    random = np.random.default_rng(0)
    inputs = pd.DataFrame({"area": random.normal(size=300), "age": random.normal(size=300)})
    price = 2 * inputs["area"] - inputs["age"] + random.normal(0, 0.1, 300)
    inputs.assign(price=price).to_csv(folder / "table.csv", index=False)
    for name, training in {"sound": inputs, "faulty": inputs * [1, -1]}.items():
        model = LinearRegression().fit(training, price)
        mlflow.sklearn.save_model(
            model, folder / name, serialization_format="cloudpickle", pip_requirements=[]
        )

    def register() -> int:
        with Workspace() as workspace, workspace.registry.connection.client() as client:
            client.create_registered_model(MODEL)
            for name in ("sound", "faulty"):
                client.create_model_version(MODEL, (folder / name).as_uri())
        return 0

    def command(*arguments: str, code: int = 0) -> Step:
        return Step(arguments[0], lambda: cli.invoke(arguments), code)

    return [
        command("thresholds", "set", "forbidden_feature", "--feature", "race", "--reason", "Law"),
        Step("MLflow's first start", _start_mlflow),
        Step("register", register, ours=False),
        command("freeze", MODEL, str(folder / "table.csv"), "--target", "price"),
        command("check", MODEL, code=1),
        command("approve", MODEL, "--version", "2", "--reason", "Agreed"),
    ]


def _start_mlflow() -> int:
    try:
        with Workspace() as workspace:
            return len(workspace.registry.names())
    except Exception as error:
        console.note(f"Error: {describe(error)}")
        return cli.NOT_EVALUATED


@contextmanager
def new_home(parent: Path, database_url: str, receiver: str) -> Iterator[None]:
    """Point the environment at an empty home. What killed workers leave in TMPDIR goes with it."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        before, tempfile.tempdir = tempfile.tempdir, folder
        os.environ["WHYDRIFT_HOME"] = f"{folder}/home"
        os.environ["WHYDRIFT_DATABASE_URL"] = database_url
        os.environ["WHYDRIFT_ALERT_URLS"] = receiver
        try:
            yield
        finally:
            tempfile.tempdir = before


def print_state() -> int:
    """All that a mishap might lose, double or leave behind, as JSON."""
    with Workspace() as workspace:
        state = {
            "verify": [str(problem) for problem in verify(workspace).problems],
            **_record_state(workspace),
            **_mlflow_state(workspace),
            "drafts": [
                path.name
                for path in workspace.config.home.rglob("*")
                if path.name.endswith((".tmp", ".new", "-journal"))
            ],
        }
    print(json.dumps(state))
    return 0


def _record_state(workspace: Workspace) -> dict[str, Any]:
    record = workspace.record
    # A check that met a full disk may rightly be on record as an error, and a send be tried twice.
    errors = [row.entry for row in record.verdicts.history() if row.status == "error"]
    telling: dict[sa.Table, sa.ColumnElement[bool]] = {
        schema.verdicts: schema.verdicts.c.status != "error",
        schema.findings: schema.findings.c.verdict.not_in(errors),
        schema.repeats: schema.repeats.c.verdict.not_in(errors),
        schema.deliveries: schema.deliveries.c.outcome == "delivered",
    }
    return {
        table.name: len(record.ledger.rows(table.select().where(telling.get(table, sa.true()))))
        for table in schema.CHAINED
    }


def _mlflow_state(workspace: Workspace) -> dict[str, Any]:
    with workspace.registry.connection.client() as client:
        experiment = client.get_experiment_by_name(workspace.config.experiment)
        runs = client.search_runs([experiment.experiment_id])
    statuses = Counter(run.info.status for run in runs)
    tags = workspace.registry.resolve(MODEL).tags
    verdict = workspace.record.verdicts.latest(MODEL, 2)
    return {
        "open runs": statuses["RUNNING"],
        "finished runs": statuses["FINISHED"],
        "status tag": tags.get("whydrift.status"),
        "tag names the run": bool(verdict and tags.get("whydrift.run_id") == verdict.run_id),
    }
