"""Draining the outbox: at least once to each receiver, and never again once delivered."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from whydrift.monitoring.alerts.receivers import Receiver
from whydrift.monitoring.alerts.wording import body, title
from whydrift.monitoring.failures import describe
from whydrift.monitoring.record import Alert, Record
from whydrift.monitoring.record.outbox import EVENT, Outcome

# Once failed tries have cost this much, the rest wait for the next command.
PATIENCE_SECONDS = 3.0

Send = Callable[[Alert], object]


@dataclass(frozen=True)
class Attempt:
    """What became of one alert at one receiver. ``detail`` is safe to print."""

    alert: Alert
    receiver: str
    outcome: Outcome
    detail: str | None = None

    @property
    def delivered(self) -> bool:
        return self.outcome == "delivered"


def deliver(record: Record, urls: Sequence[str]) -> list[Attempt]:
    """Send each Apprise URL what it is owed. A receiver's failure is returned, never raised."""
    if not urls:
        return []
    receivers = [Receiver(url) for url in dict.fromkeys(urls)]
    record.alerts.address([receiver.name for receiver in receivers])

    def serve(receiver: Receiver) -> list[Attempt]:
        if not record.alerts.pending(receiver.name):
            return []
        receiver.prepare()
        return drain(record, receiver.name, lambda alert: receiver.send(title(alert), body(alert)))

    with ThreadPoolExecutor(len(receivers)) as pool:
        return [attempt for attempts in pool.map(serve, receivers) for attempt in attempts]


def send_events(record: Record, emit: Send) -> list[Attempt]:
    """Hand ``emit`` each failure that has had no event yet. It raises to be tried again later."""
    return drain(record, EVENT, emit)


def drain(
    record: Record,
    receiver: str,
    send: Send,
    hold: Callable[[Alert], Attempt | None] = lambda alert: None,
) -> list[Attempt]:
    """Try everything pending once, unless ``hold`` gives an alert another outcome."""
    attempts: dict[str, Attempt] = {}
    wasted = 0.0

    def untried() -> list[Alert]:
        return [alert for alert in record.alerts.pending(receiver) if alert.id not in attempts]

    # Whoever finds the receiver claimed leaves at once, so its holder looks again on letting go.
    while wasted < PATIENCE_SECONDS and untried():
        with record.alerts.sending_to(receiver) as claimed:
            if not claimed:
                break
            for alert in untried():
                began = time.monotonic()
                attempt = attempts[alert.id] = hold(alert) or _try(alert, receiver, send)
                if attempt.outcome == "failed":
                    wasted += time.monotonic() - began
                record.alerts.mark(alert, receiver, attempt.outcome, attempt.detail)
                if wasted >= PATIENCE_SECONDS:
                    break
    return list(attempts.values())


def _try(alert: Alert, receiver: str, send: Send) -> Attempt:
    try:
        send(alert)
    except Exception as error:
        return Attempt(alert, receiver, "failed", describe(error))
    return Attempt(alert, receiver, "delivered")
