"""Scores, overall and by segment, and the reasons behind adverse decisions."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from whydrift.monitoring.gate.profiles import Measures, Profile
from whydrift.monitoring.gate.verdict import CheckResult
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Block, ColumnKind, Text, table
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.sections.checks import told, worst


def scores(d: Dossier) -> Iterator[Block]:
    checks = [check for check in d.checks_about("score") if check.segment is None]
    rows = [
        [
            name,
            words.measure(found.score, 4),
            words.measure(1.96 * float(np.std(found.score_replicates, ddof=1)), 2),
            words.measure(found.chance, 4),
            f"{profile.rows:,}",
        ]
        for name, profile in d.profiles.items()
        if (found := profile.overall.importance)
    ]
    if not rows and not checks:
        yield Text("No score was measured.")
        return
    yield Text(
        "Explanations do not replace a measure of how well the model predicts. A larger score is "
        "better, so an error is shown as negative."
    )
    if rows:
        metric = next(profile.metric for profile in d.profiles.values() if profile.metric)
        yield table(
            {
                "Version": "name",
                f"Score ({metric})": "number",
                "± (95%)": "number",
                "Constant prediction": "number",
                "Rows": "number",
            },
            rows,
        )
    if checks:
        yield told(checks)


def segments(d: Dossier) -> Iterator[Block]:
    profile = d.candidate
    checks: dict[str, list[CheckResult]] = {}
    for check in d.verdict.checks:
        if check.segment is not None:
            checks.setdefault(check.segment, []).append(check)
    sizes: dict[str, int] = {}
    if profile:
        sizes = {name: part.rows for name, part in profile.segments.items()}
        sizes |= profile.small_segments
    if not sizes and not checks:
        declared = d.snapshot and d.snapshot.details.get("roles", {}).get("segments")
        yield Text(
            "Not evaluated: this check has no results by segment."
            if declared
            else "Not evaluated: no segments were declared when the snapshot was frozen."
        )
        return
    yield Text(
        f"Each segment with at least {d.subject.settings.min_segment_rows:,} rows is measured "
        "alone. Smaller ones are skipped, since their results would be mostly noise."
    )
    scored: dict[str, ColumnKind] = {f"Score: {name}": "number" for name in d.profiles}
    yield table(
        {"Segment": "name", "Rows": "number", **scored, "Checks": "text", "Result": "status"},
        (
            [
                name,
                f"{sizes[name]:,}" if name in sizes else "",
                *(_score(each, name) for each in d.profiles.values()),
                _tally(checks.get(name, [])),
                worst(checks.get(name, [])),
            ]
            for name in sizes | checks
        ),
    )


def reasons(d: Dossier) -> Iterator[Block]:
    question = (
        "Where a model decides about people, those who are refused may be told the main reasons. "
        "This measure asks how often those reasons change from one version to the next."
    )
    if checks := d.checks_about("reason"):
        yield Text(question)
        yield told(checks)
    else:
        yield Text(f"Not evaluated: it was no part of this check. {question}")


def _score(profile: Profile, segment: str) -> str:
    part: Measures | None = profile.segments.get(segment)
    return words.measure(part.importance.score, 4) if part and part.importance else ""


def _tally(checks: list[CheckResult]) -> str:
    counts = Counter(check.status for check in checks)
    run = len(checks) - counts["skipped"]
    return f"{counts['pass']:,} of {run:,} passed" if run else "none run"
