"""The MLflow run that holds a check's tables and plots."""

import hashlib
import json
import math
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from mlflow.entities import Dataset, DatasetInput, LoggedModelInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from whydrift.monitoring.failures import DEBUG_HINT, without_secrets
from whydrift.monitoring.registry.connection import (
    TRANSFER_SECONDS,
    Connection,
    RegistryError,
    despite_a_race,
)
from whydrift.monitoring.registry.versions import all_pages

_PROCESS_TAG = "whydrift.process"
# A run stays open only while its files are uploaded, so one this old has lost its process.
_LEASE_SECONDS = 3600
_LONGEST_NAME = 250  # of MLflow's column; PostgreSQL refuses more


@dataclass(frozen=True, kw_only=True)
class RunContent:
    """``tables`` names those of the ``files`` that MLflow should show as tables."""

    name: str
    tags: Mapping[str, str]
    params: Mapping[str, object]
    metrics: Mapping[str, float]
    files: Mapping[str, bytes]
    tables: tuple[str, ...] = ()
    model_id: str | None = None
    snapshot: str | None = None


@dataclass(frozen=True)
class Run:
    """``url`` is the run's page, where a server has one; ``files`` holds each file's SHA-256."""

    id: str
    url: str | None = None
    files: dict[str, str] = field(default_factory=dict)


def metric_key(prefix: str, name: str) -> str:
    """A key that MLflow accepts for any name. One bad key would reject the whole batch."""
    slug = re.sub(r"[^\w\- ]", "_", name)[:100].strip()
    if slug != name or not slug:
        slug += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{prefix}/{slug}"


class Runs:
    """Runs in whydrift's own experiment."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def start(self, content: RunContent) -> Run:
        """Log everything in four calls. The run stays open until its verdict is recorded."""
        tags = {**content.tags, _PROCESS_TAG: f"{socket.gethostname()}:{psutil.Process().pid}"}
        tables = [{"path": path, "type": "table"} for path in content.tables]
        now = int(time.time() * 1000)
        with self.connection.client() as client:
            experiment, name = self._experiment(client), content.name[:_LONGEST_NAME]
            info = client.create_run(experiment, tags=tags, run_name=name).info
            if not (run_id := info.run_id):
                raise self.connection.not_mlflow()
            client.log_batch(
                run_id,
                [Metric(k, v, now, 0) for k, v in content.metrics.items() if math.isfinite(v)],
                [Param(key, str(value)) for key, value in content.params.items()],
                [RunTag("mlflow.loggedArtifacts", json.dumps(tables))],
                synchronous=True,
            )
            _link(client, run_id, content)
        self._upload(info, content.files)
        address = self.connection.address.rstrip("/")
        page = f"{address}/#/experiments/{experiment}/runs/{run_id}"
        hashes = {path: hashlib.sha256(data).hexdigest() for path, data in content.files.items()}
        return Run(run_id, page if address.startswith("http") else None, hashes)

    def read(self, run_id: str, path: str) -> bytes | None:
        """One of a run's files, if it is still there."""
        with (
            suppress(RegistryError, OSError),  # an HTTP error is an OSError
            self.connection.client() as client,
            TemporaryDirectory() as folder,
        ):
            return Path(client.download_artifacts(run_id, path, folder)).read_bytes()
        return None

    def is_closed(self, run_id: str) -> bool:
        with self.connection.client() as client:
            info = client.get_run(run_id).info
            return info.status in ("FINISHED", "FAILED") or info.lifecycle_stage != "active"

    def close(self, run_id: str, tags: Mapping[str, str], *, evaluated: bool) -> None:
        with self.connection.client() as client:
            client.log_batch(run_id, tags=[RunTag(*tag) for tag in tags.items()], synchronous=True)
            client.set_terminated(run_id, "FINISHED" if evaluated else "FAILED")

    def discard(self, run_id: str) -> None:
        """Withdraw a run whose verdict another process recorded first."""
        with self.connection.client() as client:
            client.set_terminated(run_id, "KILLED")
            client.delete_run(run_id)

    def close_abandoned(self) -> None:
        """Mark the runs that a killed process left open."""
        with self.connection.client() as client:
            experiment = client.get_experiment_by_name(self.connection.config.experiment)
            if experiment is None:
                return
            still_open = all_pages(
                client.search_runs,
                experiment_ids=[experiment.experiment_id],
                filter_string="attributes.status = 'RUNNING'",
            )
            for run in filter(_is_abandoned, still_open):
                client.set_terminated(run.info.run_id, "KILLED")

    def _upload(self, run: Any, files: Mapping[str, bytes]) -> None:
        with self.connection.client(TRANSFER_SECONDS) as client, TemporaryDirectory() as folder:
            for path, data in files.items():
                Path(folder, path).write_bytes(data)
            try:
                client.log_artifacts(run.run_id, folder)
            except Exception as error:  # each artifact store has errors of its own
                client.set_terminated(run.run_id, "FAILED")  # if MLflow is down, this says so
                raise RegistryError(
                    f"MLflow's artifact store at {without_secrets(run.artifact_uri)} did not take "
                    f"the check's files ({type(error).__name__}), so no verdict was recorded. "
                    "Give this machine the right to write there, or start MLflow with "
                    f"--serve-artifacts and set a new WHYDRIFT_EXPERIMENT. {DEBUG_HINT}"
                ) from error

    def _experiment(self, client: Any) -> str:
        name = self.connection.config.experiment
        if (found := client.get_experiment_by_name(name)) is None:
            try:
                return str(client.create_experiment(name, self.connection.artifact_location()))
            except MlflowException:
                if (found := client.get_experiment_by_name(name)) is None:  # not a lost race
                    raise
        if found.lifecycle_stage != "active":  # MLflow keeps a deleted experiment's name taken
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)


def _link(client: Any, run_id: str, content: RunContent) -> None:
    """Show the run on the model's page, and the snapshot on the run's."""
    models = [LoggedModelInput(content.model_id)] if content.model_id else []
    datasets = []
    if content.snapshot:
        # MLflow has no room for the whole hash in a digest.
        source = json.dumps({"tags": {"whydrift.snapshot": content.snapshot}})
        datasets.append(DatasetInput(Dataset("snapshot", content.snapshot[:32], "code", source)))
    if models or datasets:
        despite_a_race(lambda: client.log_inputs(run_id, datasets, models))


def _is_abandoned(run: Any) -> bool:
    if _PROCESS_TAG not in run.data.tags:
        return False
    host, _, pid = run.data.tags[_PROCESS_TAG].rpartition(":")
    died_here = host == socket.gethostname() and not psutil.pid_exists(int(pid))
    return bool(died_here or time.time() - run.info.start_time / 1000 > _LEASE_SECONDS)
