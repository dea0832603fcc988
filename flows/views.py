"""Verdicts, as the terminal shows them."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whydrift.flows import console
from whydrift.monitoring.checking.case import Outcome
from whydrift.monitoring.gate.verdict import CheckResult

_MOST_FEATURES = 8
_MOST_FINDINGS = 10
_SEVERITY = {"skipped": 0, "pass": 0, "warn": 1, "fail": 2, "error": 3}


def headline(outcome: Outcome) -> str:
    """The verdict in one sentence."""
    stored = outcome.stored
    if stored.status == "error":
        return f"{outcome.title} could not be evaluated"
    if stored.kind == "window":
        state = "has drifted" if stored.status == "fail" else "holds"
        return f"{outcome.title} {state} on {outcome.evidence.window_source}"
    if stored.version == stored.baseline_version:
        return f"{outcome.title} is the baseline" + (
            ", and breaks a rule" * (stored.status == "fail")
        )
    reasons = {
        "pass": "predicts for the same reasons as",
        "warn": "passes, with warnings, against",
        "fail": "is blocked against",
    }
    return f"{outcome.title} {reasons[stored.status]} version {stored.baseline_version}"


def facts(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """What the verdict rests on, and where to find more."""
    stored, evidence, extras = outcome.stored, outcome.evidence, outcome.evidence.extras
    if stored.baseline_version is not None:
        yield "Baseline", f"version {stored.baseline_version}, {evidence.baseline_reason}"
    if stored.snapshot:
        rows = f", explained on {extras['rows']:,} rows" if "rows" in extras else ""
        yield "Snapshot", stored.snapshot[:12] + rows
    if "window_rows" in extras:
        labels = "with" if extras["labelled"] else "without"
        yield "Fresh data", f"{extras['window_rows']:,} rows, {labels} labels"
    if (scores := extras.get("scores", {})).get("candidate") is not None:
        before = f", against {scores['baseline']:.4g}" if scores.get("baseline") is not None else ""
        yield "Score", f"{extras['metric']} {scores['candidate']:.4g}{before}"
    if outcome.verdict.checks:
        yield "Checks", _tally(outcome)
    if outcome.alert:
        yield "Alert", outcome.alert.id
    if stored.run_id:
        yield "MLflow run", evidence.run_url or stored.run_id
    if not outcome.is_new:
        yield "Recorded", f"earlier, on {stored.recorded_at:%Y-%m-%d %H:%M} UTC"
    for note in outcome.verdict.notes:
        yield "Note", note


def show_outcome(outcome: Outcome, *, brief: bool = False) -> None:
    """The headline and the findings and, unless ``brief``, the numbers behind them."""
    title = Text.assemble(_badge(outcome.status), " ", console.text(headline(outcome), "bold"))
    sections: list[RenderableType | None] = [_findings(outcome)]
    if not brief:
        sections += [_windows(outcome) or _features(outcome), console.facts(facts(outcome))]
    console.show(title, *(part for section in sections if section for part in ("", section)))


def outcomes_table(outcomes: Sequence[Outcome]) -> Table:
    return console.table(
        ["Model", "Version", "Baseline", "Status", "Likeliest cause"],
        [
            (row.model, row.version, row.baseline_version, console.status(row.status), row.message)
            for row in (outcome.stored for outcome in outcomes)
        ],
        right=("Version", "Baseline"),
    )


def sweep_notes(outcomes: Sequence[Outcome]) -> list[str]:
    """Each model's baseline and notes, once, and the alerts that were raised."""
    lines = []
    for outcome in outcomes:
        stored, reason = outcome.stored, outcome.evidence.baseline_reason
        if reason:
            lines.append(
                f"The baseline of {stored.model} is version {stored.baseline_version}, {reason}."
            )
        lines += [f"{stored.model}: {note}" for note in outcome.verdict.notes]
    lines += [f"Raised alert {one.alert.id} on {one.title}." for one in outcomes if one.alert]
    return list(dict.fromkeys(lines))


def _badge(status: str) -> Text:
    return console.text(status.upper(), console.STATUS_STYLES[status])


def _tally(outcome: Outcome) -> str:
    statuses = [check.status for check in outcome.verdict.checks]
    words = {"pass": "passed", "warn": "warned", "fail": "failed", "error": "not evaluated"}
    counts = [
        f"{statuses.count(status):,} {words.get(status, status)}"
        for status in ("fail", "error", "warn", "pass", "skipped")
        if status in statuses
    ]
    return ", ".join(counts) + ("; calibrated limits" if outcome.verdict.calibrated else "")


def _findings(outcome: Outcome) -> Table | None:
    findings = outcome.verdict.findings
    if not findings:
        return None
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for finding in findings[:_MOST_FINDINGS]:
        grid.add_row(console.status(finding.status), console.text(finding.message))
    if len(findings) > _MOST_FINDINGS:
        grid.add_row("", f"and {len(findings) - _MOST_FINDINGS:,} more, listed by --json")
    if findings[0].status in ("warn", "fail"):
        grid.add_row(console.text("next", "dim"), console.text(findings[0].next_step))
    return grid


def _features(outcome: Outcome) -> RenderableType | None:
    """The features with findings, then the most important or the most shifted."""
    importance = outcome.evidence.extras.get("importance", {})
    measure = "input_shift" if outcome.stored.kind == "window" else "curve_distance"
    measured: dict[str, CheckResult] = {}
    for check in outcome.verdict.checks:
        if check.check == measure and check.feature is not None and check.segment is None:
            measured[check.feature] = check
    flagged = {f.feature: f.status for f in reversed(outcome.verdict.findings) if f.feature}
    weight = {name: check.value or 0.0 for name, check in measured.items()}
    if importance.get("candidate"):
        weight = {
            name: max(means.get(name, 0.0) for means in importance.values())
            for means in importance.values()
            for name in means
        }
    names = sorted(
        weight, key=lambda name: (-_SEVERITY.get(flagged.get(name, ""), 0), -weight[name])
    )
    if not names:
        return None

    columns: dict[str, Any] = {}
    for role, label in (("baseline", "Importance before"), ("candidate", "Importance")):
        if importance.get(role):
            columns[label] = {name: _number(mean) for name, mean in importance[role].items()}
    if measured:
        label = "Shift" if measure == "input_shift" else "Curve distance"
        columns[label] = {name: _number(check.value) for name, check in measured.items()}
        columns["Limit"] = {name: _number(check.fail) for name, check in measured.items()}
    # A feature can be past its limit and have no finding, if another feature is the cause.
    marks = {
        name: console.text("also moved", "dim")
        for name, check in measured.items()
        if check.status in ("warn", "fail")
    } | {name: console.status(status) for name, status in flagged.items()}
    rows = [
        [name, *(cells.get(name) for cells in columns.values()), marks.get(name, "")]
        for name in names[:_MOST_FEATURES]
    ]
    table = console.table(["Feature", *columns, ""], rows, right=columns)
    if (more := max(len(names), len(measured)) - _MOST_FEATURES) > 0:
        table.add_row(console.text(f"and {more:,} more", "dim"))
    return table


def _windows(outcome: Outcome) -> Table | None:
    rows = [
        (
            window["start"].removesuffix(" 00:00:00"),
            f"{window['rows']:,}",
            console.status(window["status"]),
            window["message"] or "",
        )
        for window in outcome.evidence.extras.get("windows", ())
    ]
    return (
        console.table(["From", "Rows", "Status", "Finding"], rows, right=["Rows"]) if rows else None
    )


def _number(value: float | None) -> str | None:
    if value is None:
        return None
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 3) + 0.0:.3f}"
