"""Explaining versions on a Dask cluster, each in blocks of features.

Workers get names, numbers and hashes. They fetch the model and the snapshot themselves, and
leave the profile in the shared storage, where the check then finds it. Verdicts are still
reached in order by the flow, which explains for itself whatever the cluster did not.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from prefect import task

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.flows.tasks import UNCACHED, discreet
from whydrift.monitoring.checking.baselines import current_baseline
from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
from whydrift.monitoring.checking.pending import Job
from whydrift.monitoring.failures import describe, without_secrets
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.workspace import Workspace

CONNECT_SECONDS = 15
WORKER_SECONDS = 60
MOST_LOCAL_WORKERS = 256
# Every block loads the model and predicts the snapshot anew, which a few features do not repay.
FEWEST_FEATURES = 4
# Loading a model changes sys.path and sys.modules, which a worker's threads share.
_ONE_MODEL = threading.Lock()


@dataclass(frozen=True)
class Order:
    """One profile to make. ``key`` is what it must be stored under."""

    model: str
    version: int | None
    snapshot: str
    settings: Settings
    key: str
    features: int


def read_cluster(given: str) -> int | str:
    """A number of local workers, or a scheduler's address."""
    if not find_spec("prefect_dask"):
        raise InputError("--dask needs the package prefect-dask. Install whydrift's dask extra.")
    if given.isdecimal() and 1 <= int(given) <= MOST_LOCAL_WORKERS:
        return int(given)
    if given.rpartition(":")[0] and given.rpartition(":")[2].isdecimal():
        return given
    raise InputError(
        f"--dask takes a number of local workers, from 1 to {MOST_LOCAL_WORKERS}, or a "
        "scheduler's address, such as tcp://scheduler:8786."
    )


def explain_ahead(workspace: Workspace, jobs: Sequence[Job], settings: Settings) -> list[str]:
    """Have the cluster make the profiles that ``jobs`` will need, and say what went wrong."""
    assert workspace.config.dask
    cluster = read_cluster(workspace.config.dask)
    if not (orders := list(_orders(workspace, jobs, settings))):
        return []
    try:
        with _connected(cluster) as (runner, workers):
            submitted = [_submit(runner, order, -(-workers // len(orders))) for order in orders]
            problems = [
                _problem(workspace, runner, *pair) for pair in zip(orders, submitted, strict=True)
            ]
    except OSError:
        where = "here" if isinstance(cluster, int) else f"at {without_secrets(cluster)}"
        return [f"Dask {where} does not answer, or has no workers. This process did the work."]
    return list(filter(None, problems))


@task(
    name="explain block",
    task_run_name="explain {order.model} {order.version}, block {block}",
    **UNCACHED,
)
@discreet
def explain_block(order: Order, block: int, blocks: int) -> Any:
    from whydrift.monitoring.gate.profiling import measure_block

    with _loaded(order) as (_, model, arguments):
        return measure_block(model, **arguments, block=block, blocks=blocks)


@task(name="explain version", task_run_name="explain {order.model} {order.version}", **UNCACHED)
@discreet
def explain_version(order: Order, measured: list[Any]) -> None:
    from whydrift.monitoring.gate.profiling import profile

    with _loaded(order) as (bench, model, arguments):
        bench.store.save(order.key, profile(model, **arguments, measured=measured))


def _orders(workspace: Workspace, jobs: Sequence[Job], settings: Settings) -> Iterator[Order]:
    registry = workspace.registry
    for model in dict.fromkeys(job.model for job in jobs):
        try:
            snapshot = current_snapshot_hash(workspace, model)
            bench = Bench.open(workspace, snapshot, settings)
            baseline = current_baseline(workspace, model).version.number
        except WhydriftError:
            continue  # its check will say why
        width = len(bench.snapshot.roles.features)
        for number in dict.fromkeys([baseline, *(j.version for j in jobs if j.model == model)]):
            try:
                with registry.fetch(registry.resolve(model, number)) as files:
                    key = bench.key(files)
                if not bench.store.find(key):
                    yield Order(model, number, snapshot, settings, key, width)
            except WhydriftError:
                continue


def _submit(runner: Any, order: Order, spare_workers: int) -> list[Any]:
    """Whole versions are the cheaper unit, so blocks are cut only to keep every worker busy."""
    shares = min(spare_workers, order.features // FEWEST_FEATURES)
    blocks = shares + 1 if shares > 1 else 0  # one more for what all features have in common
    measured = [
        runner.submit(explain_block, {"order": order, "block": block, "blocks": blocks})
        for block in range(blocks)
    ]
    return [*measured, runner.submit(explain_version, {"order": order, "measured": measured})]


def _problem(workspace: Workspace, runner: Any, order: Order, futures: list[Any]) -> str | None:
    try:
        for future in futures:  # in order, since the first to fail is the one that knows why
            _await(runner, future)
        if workspace.profiles.find(order.key):
            return None
        why = "Give its workers the same WHYDRIFT_STORAGE_URL."
    except OSError:
        raise
    except Exception as error:
        why = describe(error)
    return (
        f"Dask did not explain {order.model} version {order.version}, so this process tried. {why}"
    )


def _await(runner: Any, future: Any) -> None:
    """Dask would wait for ever on a cluster that has lost all its workers."""
    while True:
        try:
            future.result(timeout=CONNECT_SECONDS)
            return
        except TimeoutError:
            runner.client.wait_for_workers(1, timeout=WORKER_SECONDS)


@contextmanager
def _loaded(order: Order) -> Iterator[tuple[Bench, Any, dict[str, Any]]]:
    with _ONE_MODEL, Workspace() as workspace:
        bench = Bench.open(workspace, order.snapshot, order.settings)
        registry = workspace.registry
        with registry.fetch(registry.resolve(order.model, order.version)) as files:
            _require_same(bench, files, order)
            with files.load(bench.settings.scale, bench.settings.positive) as model:
                yield bench, model, bench.arguments(model, files.label)


def _require_same(bench: Bench, files: Artifact, order: Order) -> None:
    if bench.key(files) != order.key:
        raise WhydriftError(
            "A worker has other model files, or another release of whydrift. Give every worker "
            "the same installation and MLFLOW_TRACKING_URI."
        )


@contextmanager
def _connected(cluster: int | str) -> Iterator[tuple[Any, int]]:
    """A task runner, and the number of its workers."""
    import dask
    from prefect_dask import DaskTaskRunner

    options: dict[str, Any] = {"client_kwargs": {"timeout": CONNECT_SECONDS}}
    if isinstance(cluster, str):
        options["address"] = cluster
    else:
        options["cluster_kwargs"] = local_cluster(cluster)
    # Unless told otherwise, a local cluster writes its thread limits into our own environment.
    untouched: dict[str, Any] = {"distributed.nanny.pre-spawn-environ": {}}
    with dask.config.set(untouched), DaskTaskRunner(**options) as runner:
        runner.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        yield runner, len(runner.client.nthreads())


def local_cluster(workers: int) -> dict[str, Any]:
    from whydrift.explainers.parallel import thread_count
    from whydrift.flows.quiet import quiet_variables

    threads = str(max(1, thread_count() // workers))
    return {
        "n_workers": workers,
        "threads_per_worker": 1,
        "processes": True,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
        "memory_limit": None,
        "silence_logs": logging.CRITICAL,
        "env": {"OMP_NUM_THREADS": threads, "NUMBA_NUM_THREADS": threads, **quiet_variables()},
    }
