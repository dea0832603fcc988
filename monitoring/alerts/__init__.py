"""Sending what the record's outbox holds: to people through Apprise, and to Prefect."""

from whydrift.monitoring.alerts.delivery import Attempt, deliver, send_events
from whydrift.monitoring.alerts.receivers import Receiver
from whydrift.monitoring.alerts.retraining import request_retraining
from whydrift.monitoring.alerts.wording import body, title

__all__ = ["Attempt", "Receiver", "body", "deliver", "request_retraining", "send_events", "title"]
