"""Which failures start retraining, such that a retrain that fails too cannot loop."""

from datetime import UTC, datetime, timedelta

from whydrift.monitoring.alerts.delivery import Attempt, Send, drain
from whydrift.monitoring.record import Alert, Record
from whydrift.monitoring.record.outbox import RETRAINING
from whydrift.monitoring.record.timeline import Kind

COOLDOWN = timedelta(hours=6)
CAP = 3


def request_retraining(
    record: Record, start: Send, *, cooldown: timedelta = COOLDOWN, cap: int = CAP
) -> list[Attempt]:
    """Hand ``start`` each model's newest failure that still stands.

    A request waits until ``cooldown`` after the model's last one. After ``cap`` requests
    with no pass or approval since, further ones are dropped.
    """

    def hold(alert: Alert) -> Attempt | None:
        siblings = {sibling.id: sibling for sibling in record.alerts.history(alert.model)}
        started = [
            delivery
            for delivery in record.alerts.deliveries(RETRAINING)
            if delivery.outcome == "delivered" and delivery.alert in siblings
        ]
        recovered = _last_recovery(record, alert)
        if alert.version is None:
            moot = "the model is not registered"
        elif alert.kind == "drift" and alert.cause == "broken_feature":
            moot = "a feature of the fresh data is broken, and a retrain would learn from it"
        elif _last_recovery(record, alert, from_version=alert.version) > alert.entry:
            moot = "the model has since passed or been approved"
        elif any(_replaces(sibling, alert) for sibling in siblings.values()):
            moot = "a later failure takes its place"
        elif started and _answers_drift(record, alert, siblings[started[-1].alert]):
            moot = "a retrain after drift is meant to differ, and needs a review"
        elif sum(delivery.entry > recovered for delivery in started) >= cap:
            moot = f"{cap} retrainings in a row did not help"
        elif started and datetime.now(UTC) < (ready := started[-1].recorded_at + cooldown):
            return Attempt(alert, RETRAINING, "queued", f"waits until {ready:%Y-%m-%d %H:%M} UTC")
        else:
            return None
        return Attempt(alert, RETRAINING, "dropped", moot)

    return drain(record, RETRAINING, start, hold)


def _replaces(later: Alert, alert: Alert) -> bool:
    return later.entry > alert.entry and later.kind != "error" and later.version is not None


def _answers_drift(record: Record, alert: Alert, last_started: Alert) -> bool:
    """Training again on the same changed data would only give the same changed model."""
    is_drifting = _last_recovery(record, last_started) < last_started.entry
    return alert.kind == "failed" and last_started.kind == "drift" and is_drifting


def _last_recovery(record: Record, alert: Alert, from_version: int = 0) -> int:
    """The entry of the last approval, or pass of the kind of check that failed.

    A retrain can pass on the snapshot and still fail on fresh data, and that is no recovery.
    """
    kind: Kind = "window" if alert.kind == "drift" else "version"
    verdicts = record.verdicts.history(alert.model, kind=kind)
    passes = [verdict for verdict in verdicts if verdict.status in ("pass", "warn")]
    events = [(row.entry, row.version) for row in passes]
    events += [(row.entry, row.version) for row in record.decisions.approvals(alert.model)]
    return max(
        (entry for entry, version in events if version and version >= from_version), default=0
    )
