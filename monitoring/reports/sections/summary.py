"""The front page, for someone who reads nothing else."""

from collections import Counter
from collections.abc import Iterator

from whydrift.monitoring.gate.verdict import Finding
from whydrift.monitoring.plots.curves import explained
from whydrift.monitoring.record import Approval
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import (
    Banner,
    Block,
    Fact,
    Heading,
    Notice,
    Text,
    code,
    facts,
)
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.figures import Figures
from whydrift.monitoring.reports.sections.subject import purpose_of

_MOST_NOTICES = 4
_PURPOSE = (
    "A new version of a model can score as well as the old one and still decide differently. "
    "This check measures how each input (a feature) moves the predictions, and compares that with "
    "an accepted version (the baseline) on the same frozen rows (the snapshot)."
)
_FRESH_PURPOSE = (
    "A model that has not changed can still meet data that has. This check compares fresh rows "
    "with the frozen rows that the model was validated on (the snapshot), and asks whether the "
    "change in any input (a feature) moves the predictions."
)


def summary(d: Dossier, figures: Figures) -> Iterator[Block]:
    yield _banner(d)
    notices = [*(Notice("damaged", text) for text in d.damage), *_decisions(d)]
    yield from notices

    findings = d.verdict.findings
    shown = findings[: max(1, _MOST_NOTICES - 1 - len(notices))]
    if findings:
        yield Heading("What stopped the check" if d.stored.status == "error" else "What was found")
        yield from (finding_notice(finding, most=260) for finding in shown)
        if len(findings) > len(shown):
            more = words.count(len(findings) - len(shown), "more finding")
            yield Text(f"Section 6 has {more}.", muted=True)
    yield Heading("What to do")
    yield Text(_action(d))

    if len(notices) + len(shown) < _MOST_NOTICES:
        yield from _picture(d, figures)
    stated = purpose_of(d)
    yield facts(
        ("Purpose", words.clipped(stated, 180)) if stated else None,
        _prediction(d),
        ("Checks", _tally(d)),
        _scores(d),
        ("Checked by", words.clipped(words.signed(d.stored), 120)),
        None if d.standing.approvals or d.is_fresh else ("Sign-off", "none so far"),
        code("Record's head", str(d.head)),
    )
    purpose = _FRESH_PURPOSE if d.is_fresh else _PURPOSE
    caveat = "This report is supporting evidence; it does not claim compliance with any rule."
    yield Text(f"{purpose} {caveat}", muted=True)


def finding_notice(finding: Finding, most: int | None = None) -> Notice:
    message = words.clipped(finding.message, most)
    detail = ""
    if finding.value is not None and finding.threshold is not None:
        value, limit = words.apart(finding.value, finding.threshold)
        what = words.description(finding.check) or "Measured"
        detail = f"{what} ({finding.check}): {value}, against a limit of {limit}."
    return Notice(finding.status, words.sentence(message), detail)


def approval_notice(d: Dossier, approval: Approval, most: int | None = None) -> Notice:
    grounds = ""
    if approval.verdict_status is None:
        grounds = ", before any check"
    elif approval.override or approval.verdict != d.stored.entry:
        verdict = f"a verdict of “{words.status_word(approval.verdict_status)}”"
        grounds = f", {'over' if approval.override else 'on'} {verdict} (entry {approval.verdict})"
    return Notice(
        "override" if approval.override else "approved",
        f"Approved by {words.clipped(words.signed(approval), most)}{grounds}.",
        f"Reason: {words.clipped(approval.reason, most)}",
    )


def _banner(d: Dossier) -> Banner:
    if d.altered:
        text = f"It reads “{words.status_word(d.stored.status)}”, but the record has been altered."
        return Banner("damaged", "This verdict cannot be relied on", text)
    lapsed = d.standing.lapsed and d.stored.status not in ("fail", "error")
    return Banner("lapsed" if lapsed else d.stored.status, *_outcome(d))


def _outcome(d: Dossier) -> tuple[str, str]:
    name, status = words.capital(d.name), d.stored.status
    baseline = f"version {d.stored.baseline_version}, the baseline"
    waived = any(finding.status == "waived" for finding in d.verdict.findings)
    if status == "error":
        subject = "The fresh data" if d.is_fresh else name
        headline = f"{subject} could not be evaluated"
        if d.standing.override:
            headline += ", and was approved by override"
        return headline, "This is not a pass: the check did not reach a result."
    if status == "fail" and d.is_fresh:
        return "The data has drifted", f"It has changed in a way that matters to {d.name}."
    if status == "fail":
        headline = "failed, and was approved by override" if d.standing.override else "is blocked"
        against = f"Compared with {baseline}, it" if d.is_comparison else "It"
        return f"{name} {headline}", f"{against} goes past a limit that blocks a release."
    if d.standing.lapsed:
        headline = "The fresh data" if d.is_fresh else name
        return f"{headline} passed under a waiver that has ended", "The verdict no longer holds."
    warned = d.verdict.status == "warn"
    how = " under a waiver" if waived else ", with a warning" if warned else ""
    if status == "baseline":
        text = (
            "Later versions are compared with it. It had only the checks that need no comparison."
        )
        return f"{name} is the baseline{how}", text
    headline = f"{'The fresh data' if d.is_fresh else name} passed{how}"
    if waived:
        return headline, "A finding goes past its limit, and was accepted for a limited time."
    if warned:
        return headline, "Nothing goes past a limit that blocks, but something deserves a look."
    if d.is_fresh:
        return headline, f"No change that matters to {d.name} was found."
    return headline, f"It predicts for the same reasons as {baseline}, within the limits in force."


def _decisions(d: Dossier) -> Iterator[Notice]:
    """All that qualifies the verdict, and that a reader of this page alone must not miss."""
    standing = d.standing
    if later := standing.later:
        what = "Newer data was checked" if d.is_fresh else "This verdict is not the latest"
        when = f"entry {later.entry}, {words.moment(later.recorded_at)}"
        yield Notice(
            "note", f"{what}: the result is now “{words.status_word(later.status)}” ({when})."
        )
    overrides = [approval for approval in standing.approvals if approval.override]
    if standing.approvals and not d.is_fresh:
        yield approval_notice(d, (overrides or standing.approvals)[-1], most=240)
    if failure := standing.earlier_failure:
        yield Notice(
            "note",
            f"This version failed an earlier check (entry {failure.entry}). Section 10 says what "
            "changed in between.",
            words.sentence(words.clipped(failure.message or "", 200)),
        )
    covering = {w.entry: w for f in d.verdict.findings if (w := standing.waiver_of(f))}
    if covering:
        waiver = min(covering.values(), key=lambda each: each.expires_at)
        is_new = waiver not in d.subject.policy.waivers and d.stored.status == "fail"
        others = f" Section 11 has {len(covering) - 1:,} more." if len(covering) > 1 else ""
        yield Notice(
            "waived",
            f"{words.clipped(waiver.feature or waiver.check_name, 60)} is waived until "
            f"{words.moment(waiver.expires_at)}; the owner is {words.clipped(waiver.owner, 60)}."
            f"{' This verdict predates the waiver.' if is_new else ''}{others}",
            f"Reason: {words.clipped(waiver.reason, 240)}",
        )


def _action(d: Dossier) -> str:
    status, standing = d.stored.status, d.standing
    step = next((f.next_step for f in d.verdict.findings if f.status != "waived"), "")
    if d.altered:
        return "Find out who changed the record, and restore it from a backup."
    if standing.later and not d.is_fresh:
        return "Act on the latest verdict. This one is kept as history."
    if standing.override:
        return "Confirm that the approver may override the check, and that the reason still holds."
    if standing.lapsed:
        return "Check again: what was waived now counts. Mend it, or renew the waiver."
    if d.is_fresh:
        return step or "Nothing. Check again when there is newer data."
    if status in ("fail", "error"):
        return f"Do not release {d.name}. {step}"
    if standing.approvals:
        return f"{step} The version is signed off." if step else "Nothing. It is signed off."
    if status == "baseline":
        return f"{step} Review it in full, since later versions are only held to it.".strip()
    release = "This check does not stand in the way of its release."
    return f"{step} {release}" if step else f"Nothing. {release}"


def _picture(d: Dossier, figures: Figures) -> Iterator[Block]:
    if d.is_fresh and (shifts := figures.shifts(most=6)):
        yield shifts
    elif d.candidate and figures.features:
        caption = (
            f"How {words.clipped(explained(d.candidate), 80)} moves with a feature; zero is the "
            "average. Grey bars show where the rows are."
        )
        yield figures.curves(figures.features[:2], caption)


def _prediction(d: Dossier) -> Fact | None:
    """Findings speak of a class by its label, which says little without the target's name."""
    if not d.snapshot:
        return None
    text, profile = d.snapshot.target, d.candidate
    if profile and profile.task != "regression" and len(profile.outputs) == 1:
        text += f" (“class {profile.outputs[0]}” stands for {text} = {profile.outputs[0]})"
    return Fact("Predicts", words.clipped(text, 180))


def _tally(d: Dossier) -> str:
    counts = Counter[str](check.status for check in d.verdict.checks)
    verbs = {"fail": "failed", "error": "not evaluated", "warn": "warned", "pass": "passed"}
    parts = [f"{counts[status]:,} {verb}" for status, verb in verbs.items() if counts[status]]
    if counts["skipped"]:
        parts.append(f"{counts['skipped']:,} skipped")
    return ", ".join(parts) or "none was run"


def _scores(d: Dossier) -> Fact | None:
    if not d.candidate or d.candidate.score is None:
        return None
    text = f"{words.measure(d.candidate.score, 4)} ({d.candidate.metric}; larger is better)"
    if d.baseline and d.baseline.score is not None:
        text += f", against the baseline's {words.measure(d.baseline.score, 4)}"
    return Fact("Score", text)
