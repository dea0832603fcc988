"""An alert in plain text."""

from whydrift.monitoring.record import Alert

# PagerDuty takes 1,024 characters in all, and the alert's id comes last.
_LONGEST_CAUSE = 500
_HEADLINES = {
    "failed": "is blocked",
    "drift": "has drifted on fresh data",
    "error": "repeatedly could not be checked",
}


def title(alert: Alert) -> str:
    version = "(not registered)" if alert.version is None else f"version {alert.version}"
    # A title becomes an email's header, where a line break would start another.
    model = " ".join(alert.model.split())
    return f"whydrift: {model} {version} {_HEADLINES[alert.kind]}"


def body(alert: Alert) -> str:
    cause = alert.message
    lines = {
        "Model": alert.model,
        "Version": alert.version,
        "Cause": cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:_LONGEST_CAUSE]}...",
        "Next step": alert.next_step,
        "MLflow run": alert.run_url or alert.run_id,
        "Alert": alert.id,
    }
    return "\n".join(f"{label}: {value}" for label, value in lines.items() if value is not None)
