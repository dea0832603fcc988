"""Sending the alerts that are still owed. No failure here changes a verdict or an exit status."""

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.alerts import deliver
from whydrift.monitoring.workspace import Workspace


def drain(workspace: Workspace) -> list[str]:
    """Try every undelivered alert once, and say what went wrong."""
    try:
        attempts = deliver(workspace.record, workspace.config.receivers)
    except WhydriftError as error:
        return [f"Alerts were not sent, and will be tried again. {error}"]
    return list(
        dict.fromkeys(
            f"An alert did not reach {attempt.receiver} ({attempt.detail}). It will be sent again."
            for attempt in attempts
            if not attempt.delivered
        )
    )
