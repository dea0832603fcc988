"""Verdicts, as the terminal shows them."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whydrift.flows import console
from whydrift.monitoring.checking.case import Outcome

_MOST_FEATURES = 8
_MOST_FINDINGS = 10
_MOST_WINDOWS = 24


def headline(outcome: Outcome, *, strict: bool = False) -> str:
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
        "warn": f"{'is blocked by --strict' if strict else 'passes'}, with warnings, against",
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
        yield "Score", _score(extras["metric"], scores)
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


def show_outcome(outcome: Outcome, *, brief: bool = False, strict: bool = False) -> None:
    """The headline and the findings and, unless ``brief``, the numbers behind them."""
    sentence = console.text(headline(outcome, strict=strict), "bold")
    title = Text.assemble(_badge(outcome.status), " ", sentence)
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
    """The features with findings, likeliest first, then the most important or the most shifted."""
    importance = outcome.evidence.extras.get("importance", {})
    measure = "input_shift" if outcome.stored.kind == "window" else "curve_distance"
    measured = {
        check.feature: check
        for check in outcome.verdict.checks
        if check.check == measure and check.feature is not None and check.segment is None
    }
    weight = {name: check.value or 0.0 for name, check in measured.items()}
    if importance.get("candidate"):
        weight = {
            name: max(means.get(name, 0.0) for means in importance.values())
            for means in importance.values()
            for name in means
        }
    marks: dict[str, Text] = {}
    for finding in outcome.verdict.findings:
        if finding.feature and (finding.feature in weight or finding.feature in measured):
            marks.setdefault(finding.feature, console.status(finding.status))
    every = list(dict.fromkeys([*marks, *sorted(weight, key=lambda n: -weight[n]), *measured]))
    if not (names := every[:_MOST_FEATURES]):
        return None

    # A feature can be past its limit and have no finding, if another feature is the cause.
    for name, check in measured.items():
        if check.status in ("warn", "fail"):
            marks.setdefault(name, console.text("also moved", "dim"))
    roles = {"Importance before": "baseline", "Importance": "candidate"}
    columns = console.aligned_alike(
        {
            label: [importance[role].get(name) for name in names]
            for label, role in roles.items()
            if importance.get(role)
        }
    )
    if measured:
        checks = [measured.get(name) for name in names]
        label = "Shift" if measure == "input_shift" else "Curve distance"
        values = {
            label: [check.value if check else None for check in checks],
            "Limit": [check.fail if check else None for check in checks],
        }
        columns |= console.aligned_alike(values)
    rows = zip(names, *columns.values(), (marks.get(name, "") for name in names), strict=True)
    table = console.table(["Feature", *columns, ""], rows, right=columns)
    if more := outcome.evidence.extras.get("features", len(every)) - len(names):
        table.add_row(console.text(f"and {more:,} more", "dim"))
    return table


def _windows(outcome: Outcome) -> Table | None:
    windows = outcome.evidence.extras.get("windows")
    if not windows:
        return None
    rows: list[tuple[object, ...]] = [
        (
            window["start"].removesuffix(" 00:00:00"),
            f"{window['rows']:,}",
            console.status(window["status"]),
            window["message"] or "",
        )
        for window in windows[-_MOST_WINDOWS:]
    ]
    if earlier := len(windows) - len(rows):
        rows.insert(0, (console.text(f"{earlier:,} earlier", "dim"),))
    return console.table(["From", "Rows", "Status", "Finding"], rows, right=["Rows"])


def _score(metric: str, scores: dict[str, Any]) -> str:
    """An error reads better as itself than as scikit-learn's negative of it."""
    sign = -1 if metric.startswith("neg_") else 1
    roles = [role for role in ("candidate", "baseline") if scores.get(role) is not None]
    now, *before = console.aligned([sign * scores[role] for role in roles], digits=4)
    return f"{metric.removeprefix('neg_')} {now}" + "".join(f", against {b} before" for b in before)
