"""Every check, with its value, interval, limits and result."""

from collections.abc import Iterable, Iterator, Sequence

from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.gate.verdict import CheckResult
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Block, ColumnKind, Heading, Table, Text, table
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.figures import Figures
from whydrift.monitoring.reports.sections import effects
from whydrift.monitoring.reports.sections.summary import finding_notice

SEVERITY = ("fail", "error", "warn", "pass", "skipped")
_MOST_BREACHES = 4  # of one check, so that it cannot bury the others


def results(d: Dossier, figures: Figures) -> Iterator[Block]:
    if d.verdict.findings:
        yield Heading("Findings, the likeliest cause first")
        for finding in d.verdict.findings:
            yield finding_notice(finding)
            if finding.related:
                others = words.count(len(finding.related), "other check")
                places = dict.fromkeys(name or "the model" for _, name in finding.related)
                yield Text(
                    f"It also accounts for {others} (of {words.listed(places)}).", muted=True
                )
    if not d.verdict.checks:
        yield Text("No check was run.")
        return
    yield Heading("The checks at a glance")
    yield Text(
        "Each check is shown where it came nearest to its limit, or went furthest past it. "
        "Section 5 says what each measures, and the appendix lists every result."
    )
    groups = by_check(d.verdict.checks)
    yield table(
        {"Check": "name", "Count": "number", "Nearest to limit": "name", **_MEASURES},
        (
            [name, f"{len(group):,}", _place(group[0]), *_measures(group[0])]
            for name, group in groups.items()
        ),
    )
    breaches = [[c for c in group if c.status in SEVERITY[:3]] for group in groups.values()]
    if shown := [check for group in breaches for check in group[:_MOST_BREACHES]]:
        yield Heading("Checks that did not pass")
        yield told(sorted(shown, key=urgency))
        if more := sum(map(len, breaches)) - len(shown):
            yield Text(f"The appendix has the other {more:,}.", muted=True)
    if d.is_fresh and (shifts := figures.shifts(most=30)):
        yield Heading("Shift of each feature")
        yield shifts
    yield from effects.importance(d, figures)
    yield from effects.effect_curves(d, figures)
    yield from effects.purified(d, figures)


def appendix(d: Dossier) -> Iterator[Block]:
    """Segments multiply the checks, so those that passed within one are only counted."""
    listed = [c for c in d.verdict.checks if c.segment is None or c.status != "pass"]
    if not listed:
        yield Text("No check was run.")
        return
    text = "The interval is a 95% interval over rows or repeats. Limits are shown as applied."
    if left := len(d.verdict.checks) - len(listed):
        text += (
            f" Another {left:,} checks passed within segments: section 8 counts them, and a "
            "bundle's checks.csv lists them."
        )
    yield Text(text)
    groups = by_check(listed)
    single = [group[0] for group in groups.values() if len(group) == 1]
    if single:
        yield Heading("Checks made once")
        yield table(
            {"Check": "name", "Of": "name", **_MEASURES},
            ([check.check, _place(check), *_measures(check)] for check in single),
        )
    for name, group in groups.items():
        if len(group) > 1:
            yield Heading(name)
            yield Text(words.sentence(words.description(name) or name), muted=True)
            # The header names the check, since it is all that repeats on a further page.
            rows = ([_place(check), *_measures(check)] for check in group)
            yield table({f"{name} of": "name", **_MEASURES}, rows)
    yield from effects.importance_table(d)


def told(checks: Iterable[CheckResult]) -> Table:
    """Checks with what each saw, in words."""
    return table(
        {
            "Check": "name",
            "What was seen": "prose",
            "Value": "number",
            "Limit": "number",
            "Result": "status",
        },
        (
            [
                check.check,
                f"{_place(check)}: {check.detail}" if _is_local(check) else check.detail,
                *words.apart(check.value, _limit(check)),
                check.status,
            ]
            for check in checks
        ),
    )


def by_check(checks: Iterable[CheckResult]) -> dict[str, list[CheckResult]]:
    """In the catalogue's order, each check's most urgent result first."""
    groups: dict[str, list[CheckResult]] = {name: [] for name in CHECKS}
    for check in sorted(checks, key=urgency):
        groups.setdefault(check.check, []).append(check)
    return {name: group for name, group in groups.items() if group}


def worst(checks: Sequence[CheckResult]) -> str:
    seen = {check.status for check in checks}
    return next((status for status in SEVERITY if status in seen), "skipped")


def urgency(check: CheckResult) -> tuple[int, float]:
    limit, value = _limit(check), check.value or 0.0
    past = (value - limit) / (abs(limit) or 1) if limit is not None else 0.0
    below = check.check in CHECKS and CHECKS[check.check].bad == "below"
    return SEVERITY.index(check.status), past if below else -past


_MEASURES: dict[str, ColumnKind] = {
    "Value": "number",
    "Interval": "number",
    "Warns": "number",
    "Blocks": "number",
    "Result": "status",
}


def _measures(check: CheckResult) -> list[str]:
    measured = [check.value, check.lower, check.upper]
    if check.status == "pass" and abs(_limit(check) or 0) >= 0.01:  # 0 reads better than 8.2e-06
        measured = [
            each if each is None or abs(each) > 0.001 else round(each, 4) for each in measured
        ]
    value, warn, fail = words.apart(measured[0], check.warn, check.fail)
    return [value, words.interval(*measured[1:]), warn, fail, check.status]


def _limit(check: CheckResult) -> float | None:
    """The limit that was breached, or else the one that blocks."""
    return check.warn if check.status == "warn" or check.fail is None else check.fail


def _is_local(check: CheckResult) -> bool:
    return check.feature is not None or check.segment is not None


def _place(check: CheckResult) -> str:
    subject = "the model" if check.feature is None else check.feature
    return f"{subject}, where {check.segment}" if check.segment else subject
