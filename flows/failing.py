"""Telling people that scheduled runs keep failing, as they do while MLflow or the record is down.

Such runs reach no verdict, so the outbox has nothing to send, and may itself be what is down.
"""

from contextlib import suppress
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.client.schemas.sorting import FlowRunSort

from whydrift.flows.turns import flow_runs
from whydrift.monitoring.alerts.receivers import DeliveryError, Receiver
from whydrift.monitoring.config import read_config
from whydrift.monitoring.record.alerting import ERRORS_BEFORE_ALERT

_TOLD = "whydrift-failure-told"
_LOOKED_BACK = 200
_LONGEST_CAUSE = 500


def tell_if_it_keeps_failing(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    """A hook of the flow. It sends one message for each unbroken series of failed runs."""
    urls = read_config().receivers
    if not flow_run.deployment_id or not urls:
        return
    ended = {
        "deployment_id": {"any_": [flow_run.deployment_id]},
        "id": {"not_any_": [flow_run.id]},
        "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}},
    }
    with get_client(sync_client=True) as client:
        series = [flow_run]
        for run in flow_runs(client, ended, sort=FlowRunSort.END_TIME_DESC, limit=_LOOKED_BACK):
            if run.state and run.state.is_completed():
                break
            series.append(run)
        if len(series) < ERRORS_BEFORE_ALERT or any(_TOLD in run.tags for run in series):
            return
        # Only a failure's message is ours; a crash's may come from anywhere.
        cause = state.message if state.is_failed() else "Its process died."
        body = (
            f"Cause: {str(cause).rpartition('UnfinishedError: ')[2][:_LONGEST_CAUSE]}\n"
            "Next step: Remove the obstacle. The next run checks all that was missed.\n"
            f"Prefect run: {flow_run.name} ({flow_run.id})"
        )
        title = f"whydrift: {len(series)} scheduled runs in a row have failed"
        if sum(_sent(url, title, body) for url in dict.fromkeys(urls)):
            client.update_flow_run(flow_run.id, tags=[*flow_run.tags, _TOLD])


def _sent(url: str, title: str, body: str) -> bool:
    with suppress(DeliveryError):
        Receiver(url).send(title, body)
        return True
    return False
