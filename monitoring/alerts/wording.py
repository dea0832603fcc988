"""An alert in plain text."""

import re

from whydrift.monitoring.record import Alert

# PagerDuty refuses more than 1,024 characters in all.
_LONGEST_CAUSE = 450
_LONGEST_NAME = 80
_HEADLINES = {
    "failed": "is blocked",
    "drift": "has drifted on fresh data",
    "error": "repeatedly could not be checked",
}


def title(alert: Alert) -> str:
    version = "(not registered)" if alert.version is None else f"version {alert.version}"
    # A title becomes an email's header, where a line break would start another.
    model = _clipped(" ".join(alert.model.split()), _LONGEST_NAME)
    # Apprise escapes a body for Teams, but not a title. A word joiner undoes links and mentions.
    model = re.sub(r"\](?=\()|<", "\\g<0>\u2060", model)
    return f"whydrift: {model} {version} {_HEADLINES[alert.kind]}"


def body(alert: Alert) -> str:
    lines = {
        "Model": _clipped(alert.model, _LONGEST_NAME),
        "Version": alert.version,
        "Cause": _clipped(alert.message, _LONGEST_CAUSE),
        "Next step": alert.next_step,
        "MLflow run": alert.run_url or alert.run_id,
        "Alert": alert.id,
    }
    return "\n".join(f"{label}: {value}" for label, value in lines.items() if value is not None)


def _clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."
