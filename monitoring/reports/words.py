"""Numbers, times and names as a report writes them."""

import math
import shlex
from collections.abc import Iterable
from datetime import UTC, datetime

from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.record import StoredVerdict
from whydrift.monitoring.record.schema import Entry
from whydrift.monitoring.reports.document import STATUSES


def measure(value: float | None, digits: int = 3) -> str:
    """A measured value. Rounding dust reads as zero, and nothing reads as an empty cell."""
    if value is None or not math.isfinite(value):
        return ""
    if abs(value) < 1e-12:
        return "0"
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    return text.replace("-", "\u2212")


def apart(value: float | None, *limits: float | None) -> list[str]:
    """A value and its limits, with enough digits that a breach never reads as a tie."""
    for digits in range(3, 12):
        texts = [measure(each, digits) for each in (value, *limits)]
        pairs = zip(limits, texts[1:], strict=True)
        if all(text != texts[0] or limit == value for limit, text in pairs):
            break
    return texts


def interval(lower: float | None, upper: float | None) -> str:
    return f"{measure(lower)} to {measure(upper)}" if measure(lower) and measure(upper) else ""


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def signed(row: Entry) -> str:
    return f"{row.actor}, {moment(row.recorded_at)}"


def age(since: datetime, until: datetime) -> str:
    days = (until - since).days
    return count(days, "day") if days > 0 else "under a day"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 8) -> str:
    every = [str(name) for name in names]
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def clipped(text: str, most: int | None) -> str:
    """For the front page, which must stay one page. A later section has the whole text."""
    if most is None:
        return text
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


def status_word(status: str) -> str:
    return STATUSES[status][1].lower()


def version_name(version: int | None) -> str:
    return "the unregistered model" if version is None else f"version {version}"


def capital(text: str) -> str:
    """Only for our own words: a user's name keeps its case."""
    return text[:1].upper() + text[1:]


def verdict_title(stored: StoredVerdict) -> str:
    which = "unregistered" if stored.version is None else f"version {stored.version}"
    return f"{stored.model}, {which}{' on fresh data' if stored.kind == 'window' else ''}"


def description(check: str) -> str:
    """A record may name a check that a later release no longer has."""
    return CHECKS[check].description if check in CHECKS else ""


def command(action: str, arguments: list[str], options: list[object]) -> str:
    """A line for a POSIX shell, in which any name stays one argument."""
    flags = [str(option) for option in options]
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join(["whydrift", action, *flags, "--", *arguments])
    return shlex.join(["whydrift", action, *arguments, *flags])
