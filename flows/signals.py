"""What the outbox owes to Prefect: an event for each failure, and a run of the retraining."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from whydrift.monitoring.alerts import request_retraining, send_events, title
from whydrift.monitoring.alerts.receivers import DeliveryError
from whydrift.monitoring.record import Alert
from whydrift.monitoring.record.outbox import EVENT, RETRAINING
from whydrift.monitoring.workspace import Workspace

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

EVENTS = {"failed": "whydrift.version.failed", "drift": "whydrift.window.failed"}


def any_owed(workspace: Workspace) -> bool:
    pending = workspace.record.alerts.pending
    return bool(pending(EVENT) or (workspace.config.retrain and pending(RETRAINING)))


def send(workspace: Workspace) -> list[str]:
    """Try everything that is owed once, and say what a person would want to know of it."""
    config, record = workspace.config, workspace.record
    notes = [
        f"Prefect did not take the event of alert {attempt.alert.id} ({attempt.detail}). "
        "It will be sent again."
        for attempt in send_events(record, _emit)
        if not attempt.delivered
    ]
    if not config.retrain:
        return notes
    start = partial(_start_retraining, config.retrain)
    cooldown = timedelta(hours=config.retrain_cooldown_hours)
    for attempt in request_retraining(record, start, cooldown=cooldown, cap=config.retrain_cap):
        state = {
            "delivered": "was started",
            "queued": attempt.detail,
            "dropped": f"was not started: {attempt.detail}",
            "failed": f"could not be started, and will be tried again: {attempt.detail}",
        }[attempt.outcome]
        notes.append(f"Retraining of {attempt.alert.model} for alert {attempt.alert.id} {state}.")
    return notes


def facts_of(alert: Alert) -> dict[str, Any]:
    """An event's payload, and the parameters that a retraining flow may ask for."""
    return {
        "model": alert.model,
        "version": alert.version,
        "kind": alert.kind,
        "cause": alert.cause,
        "feature": alert.feature,
        "alert": alert.id,
    }


def _emit(alert: Alert) -> None:
    from prefect.events import Event, Resource

    resource = {
        "prefect.resource.id": f"whydrift.model.{alert.model}",
        "prefect.resource.name": alert.model,
        "whydrift.cause": alert.cause,
    }
    told = {"title": title(alert), "next_step": alert.next_step, "run_id": alert.run_id}
    event = Event(
        id=uuid.uuid5(uuid.NAMESPACE_URL, f"whydrift:alert:{alert.id}"),
        event=EVENTS[alert.kind],
        resource=Resource(resource),
        payload=facts_of(alert) | told,
    )
    # Prefect's own emit_event only queues it in memory, and never says whether it arrived.
    with _client() as client:
        client.request("POST", "/events", json=[event.model_dump(mode="json")])


def _start_retraining(pattern: str, alert: Alert) -> None:
    from prefect.exceptions import ObjectNotFound

    name = pattern.replace("{model}", alert.model)
    with _client() as client:
        try:
            deployment = client.read_deployment_by_name(name)
        except (ObjectNotFound, ValueError):
            raise DeliveryError(
                f"Prefect has no deployment {name!r}; see `prefect deployment ls`"
            ) from None
        # Prefect accepts wrong or missing parameters, and the run then crashes out of sight.
        schema = deployment.parameter_openapi_schema or {}
        facts = facts_of(alert)
        given = {key: facts[key] for key in schema.get("properties", ()) if facts.get(key)}
        if lacking := set(schema.get("required", ())) - {*given, *deployment.parameters}:
            raise DeliveryError(f"{name} needs a default for {', '.join(sorted(lacking))}")
        client.create_flow_run_from_deployment(
            deployment.id,
            parameters=given,
            tags=["whydrift"],
            idempotency_key=f"whydrift-{alert.id}",
        )


@contextmanager
def _client() -> Iterator["SyncPrefectClient"]:
    import httpx

    from whydrift.flows.server import impatient_client

    try:
        # A healthy server on SQLite answers 503 when two writes collide.
        with impatient_client(retries=2) as client:
            yield client
    except httpx.HTTPStatusError as error:
        raise DeliveryError(f"refused with HTTP {error.response.status_code}") from None
    except httpx.HTTPError:
        raise DeliveryError("Prefect could not be reached") from None
