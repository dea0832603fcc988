"""A report's sections, in order."""

from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Document, Section
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.figures import Figures
from whydrift.monitoring.reports.sections import (
    checks,
    closing,
    history,
    methods,
    performance,
    subject,
    summary,
)


def compose(d: Dossier) -> Document:
    figures = Figures(d)
    parts = {
        "verdict": ("The verdict", summary.summary(d, figures)),
        "model": ("The model", subject.model(d)),
        "snapshot": ("The snapshot", subject.snapshot(d)),
        "methods": ("Methods", methods.methods(d)),
        "thresholds": ("Thresholds in force", methods.thresholds(d)),
        "checks": ("Results of the checks", checks.results(d, figures)),
        "performance": ("Predictive performance", performance.scores(d)),
        "segments": ("Results by segment", performance.segments(d)),
        "reasons": ("Reasons for adverse decisions", performance.reasons(d)),
        "history": ("History", history.history(d)),
        "limits": ("Limits, skipped checks and waivers", closing.limits(d)),
        "sign-off": ("Sign-off and reproduction", closing.sign_off(d)),
    }
    sections = [
        Section(name, str(number), title, list(blocks))
        for number, (name, (title, blocks)) in enumerate(parts.items(), start=1)
    ]
    appendix = [*checks.appendix(d), *subject.appendix(d)]
    sections.append(Section("appendix", "A", "Appendix: the full tables", appendix))
    return Document(
        kind="Model audit report",
        title=words.clipped(words.verdict_title(d.stored), 140),
        subtitle=_subtitle(d),
        made=words.moment(d.now),
        head=str(d.head),
        sections=sections,
    )


def _subtitle(d: Dossier) -> str:
    against = f" against version {d.stored.baseline_version}" if d.is_comparison else ""
    rows = f", on a snapshot of {d.snapshot.row_count:,} rows" if d.snapshot else ""
    if d.is_fresh:
        rows = rows.replace(", on", " against")
    return f"Checked on {d.stored.recorded_at:%Y-%m-%d}{against}{rows}"
