"""How the model got here: earlier versions, earlier verdicts, and windows of fresh data."""

from collections.abc import Iterator, Sequence

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.gate.history import history as distances_from
from whydrift.monitoring.record import Approval, FullVerdict, StoredVerdict
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Block, Heading, Link, Table, Text, table
from whydrift.monitoring.reports.dossier import Dossier, largest_drift, latest_by_version
from whydrift.monitoring.reports.figures import drift_over_versions
from whydrift.monitoring.reports.standing import decision_on

_MOST_VERDICTS = 30
_GROUNDS = {
    "artifact_hash": "the model's files",
    "baseline_version": "the baseline",
    "snapshot": "the snapshot",
    "settings_hash": "the settings",
    "policy_hash": "thresholds, calibration or waivers",
    "method_version": "the method version",
}


def history(d: Dossier) -> Iterator[Block]:
    if windows := d.evidence.extras.get("windows"):
        yield Heading("The fresh data, window by window")
        yield table(
            {"From": "name", "To": "text", "Rows": "number", "Cause": "prose", "Result": "status"},
            (
                [*_ends(each), f"{each['rows']:,}", each["message"] or "", each["status"]]
                for each in windows
            ),
        )
    if references := list(_references(d)):
        yield Heading("Against the previous version and the approved one")
        yield table(
            {
                "Against": "prose",
                "Moved most": "name",
                "Distance": "number",
                "Change of score": "number",
            },
            references,
        )
        yield Text(
            "Distance is between two effect curves, in standard deviations of the predictions. "
            "Only the comparison with the baseline decides the verdict; the others are worked out "
            "for this report from stored measurements.",
            muted=True,
        )
    if d.recent:
        yield Heading("Recent versions")
        if figure := drift_over_versions(d.recent):
            yield figure
        yield versions_table(d.recent, d.decided)
    else:
        yield Text("No registered version of this model has been checked against a baseline.")
    if len(d.standing.siblings) > 1:
        yield from _other_verdicts(d)


def versions_table(
    recent: Sequence[FullVerdict],
    approvals: Sequence[Approval],
    links: dict[int, str] | None = None,
) -> Table:
    """The newest first. ``links`` leads from a verdict's entry to its report."""

    def row(full: FullVerdict) -> list[str | Link]:
        stored, drift = full.stored, largest_drift(full.verdict)
        name, target = f"Version {stored.version}", (links or {}).get(stored.entry)
        return [
            Link(name, target) if target else name,
            f"{stored.recorded_at:%Y-%m-%d}",
            str(stored.baseline_version or ""),
            drift.feature,
            words.measure(drift.distance),
            stored.status,
            decision_on(stored, approvals),
        ]

    return table(
        {
            "Version": "text",
            "Checked": "text",
            "Baseline": "number",
            "Moved most": "name",
            "Distance": "number",
            "Verdict": "status",
            "Decision": "status",
        },
        map(row, reversed(recent)),
    )


def _references(d: Dossier) -> Iterator[list[str]]:
    if not d.candidate:
        return
    latest, own = latest_by_version(d.history), d.stored.version
    roles: dict[int, list[str]] = {}
    if d.is_comparison and d.stored.baseline_version is not None:
        roles[d.stored.baseline_version] = ["the baseline"]
    if earlier := [number for number in latest if own is None or number < own]:
        roles.setdefault(max(earlier), []).append("the previous one checked")
    if approved := [a.version for a in d.decided if a.entry < d.stored.entry and a.version != own]:
        roles.setdefault(approved[-1], []).append("the last approved")
    for number, names in roles.items():
        label = f"Version {number}: {' and '.join(names)}"
        yield [label, *_against(d, number, latest.get(number))]


def _against(d: Dossier, number: int, theirs: StoredVerdict | None) -> list[str]:
    assert d.candidate
    other, drift = d.baseline, largest_drift(d.verdict)
    feature, distance = drift.feature, drift.distance
    if number != d.stored.baseline_version:
        profiles = d.record.verdicts.load(theirs.entry).evidence.profiles if theirs else {}
        if "candidate" not in profiles:
            return ["not measured", "", ""]
        try:
            other = d.workspace.profiles.load(profiles["candidate"])
            found = distances_from(other, {0: d.candidate}).dropna(subset="distance")
        except WhydriftError:
            return ["no comparable measurements", "", ""]
        if found.empty:
            return ["no comparable measurements", "", ""]
        feature, distance = found.loc[found["distance"].idxmax(), ["feature", "distance"]]
    change = ""
    if other and other.score is not None and d.candidate.score is not None:
        gain = d.candidate.score - other.score
        change = f"{'+' if gain > 1e-12 else ''}{words.measure(gain, 2)}"
    return [feature if distance else "none", words.measure(distance), change]


def _other_verdicts(d: Dossier) -> Iterator[Block]:
    verdicts = sorted(d.standing.siblings, key=lambda verdict: verdict.entry)
    rows = []
    for before, verdict in zip([None, *verdicts], verdicts, strict=False):
        changed = [
            what
            for column, what in _GROUNDS.items()
            if before and len({getattr(before, column), getattr(verdict, column)} - {None}) > 1
        ]
        entry = f"{verdict.entry}{' (this one)' if verdict.entry == d.stored.entry else ''}"
        cause = words.clipped(verdict.message or "", 200)
        rows.append([entry, words.signed(verdict), "; ".join(changed), cause, verdict.status])
    yield Heading(f"{'Checks of fresh data' if d.is_fresh else 'Every verdict'} on {d.name}")
    yield table(
        {
            "Entry": "text",
            "Checked by": "prose",
            "What had changed": "prose",
            "Cause": "prose",
            "Verdict": "status",
        },
        rows[::-1][:_MOST_VERDICTS],
    )
    if len(rows) > _MOST_VERDICTS:
        yield Text(f"A bundle's verdicts.csv has all {len(rows):,}.", muted=True)


def _ends(window: dict[str, str]) -> list[str]:
    return [
        window[end].removesuffix("+00:00").removesuffix(" 00:00:00") for end in ("start", "end")
    ]
