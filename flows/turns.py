"""Runs on one record take turns, and whoever has the turn tidies up after those before it.

The lock is the record's, which dies with its process. A slot of Prefect's own concurrency
limits would stay taken for minutes after a kill.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from whydrift.flows import console
from whydrift.monitoring.record import Record

_POLL_SECONDS = 0.5
_OPEN = {"type": {"any_": ["PENDING", "RUNNING"]}}


@contextmanager
def own_turn(record: Record) -> Iterator[None]:
    """Wait until no other run is at work on this record."""
    waiting = False
    while True:
        with record.ledger.database.try_lock("run") as taken:
            if taken:
                _tidy_up(record)
                yield
                return
        if not waiting:
            console.note("Waiting for another run on this record to end.")
        waiting = True
        time.sleep(_POLL_SECONDS)


def drop_overdue(client: SyncPrefectClient, deployment: UUID) -> None:
    """Any run covers all that is new, so the ticks that were missed need not each be made up."""
    overdue = {
        "deployment_id": {"any_": [deployment]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "tags": {"all_": ["auto-scheduled"]},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    while runs := flow_runs(client, overdue):  # a page at a time
        for run in runs:
            with suppress(ObjectNotFound):
                client.delete_flow_run(run.id)


def flow_runs(client: SyncPrefectClient, where: dict[str, Any], **options: Any) -> list[FlowRun]:
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(where), **options)


def mark_crashed(client: SyncPrefectClient, run: FlowRun) -> None:
    reason = "Its process ended before it finished."
    tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [run.id]}, "state": _OPEN})
    for task in client.read_task_runs(task_run_filter=tasks):
        client.set_task_run_state(task.id, Crashed(message=reason), force=True)
    client.set_flow_run_state(run.id, Crashed(message=reason), force=True)


def _tidy_up(record: Record) -> None:
    """A run is tagged once it has the turn, so any other that is tagged and open is dead."""
    context = FlowRunContext.get()
    own = context.flow_run if context else None
    assert own is not None
    tag = f"whydrift-record-{(record.origin() or 'empty')[:12]}"
    with get_client(sync_client=True) as client:
        client.update_flow_run(own.id, tags=[*own.tags, tag])
        others = {"tags": {"all_": [tag]}, "state": _OPEN, "id": {"not_any_": [own.id]}}
        if flow_runs(client, others):
            time.sleep(2 * _POLL_SECONDS)  # the last run lets go a moment before it reports its end
            for run in flow_runs(client, others):
                mark_crashed(client, run)
        if own.deployment_id:
            drop_overdue(client, own.deployment_id)
