"""What the check cannot tell, who decided, and how to check all of this."""

from collections.abc import Iterator

from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import (
    Block,
    Bullets,
    Command,
    Heading,
    Text,
    code,
    facts,
    table,
)
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.sections.subject import independence
from whydrift.monitoring.reports.sections.summary import approval_notice

_ALWAYS = (
    "An explanation describes the model, not the world: an effect is not a cause.",
    "A change smaller than the limits, or among rows that the snapshot lacks, can pass unseen.",
    "A pass says that little has changed. It does not say that the model is accurate, fair or "
    "lawful, and a fault that was there before passes too.",
)


def limits(d: Dossier) -> Iterator[Block]:
    particular = [words.sentence(note) for note in d.verdict.notes]
    if d.snapshot and d.snapshot.independence != "verified":
        particular.append(f"Is the snapshot free of training rows? {independence(d.snapshot)}")
    yield Bullets([*particular, *_ALWAYS])

    yield Heading("Skipped checks")
    skipped: dict[tuple[str, str], list[str]] = {}
    for check in d.verdict.checks:
        if check.status == "skipped":
            where = ", where ".join(filter(None, [check.feature or "the model", check.segment]))
            skipped.setdefault((check.check, check.detail), []).append(where)
    if skipped:
        yield Text("A skipped check did not apply or was turned off. It has not passed.")
        yield table(
            {"Check": "name", "Of": "prose", "Why": "prose"},
            ([name, words.listed(places), why] for (name, why), places in skipped.items()),
        )
    elif d.stored.status == "baseline":
        yield Text("Every check that compares two versions, since this one is the baseline.")
    else:
        yield Text("None." if d.verdict.checks else "All: no check was run.")

    yield Heading("Waivers")
    if not d.standing.waivers:
        yield Text("None was given.")
        return
    yield Text("A waiver lets one finding stand until it expires. Then the finding counts again.")
    applied = {waiver.entry for waiver in d.subject.policy.waivers}
    for waiver in d.standing.waivers:
        scope = ", in all versions" if waiver.version is None else ""
        yield facts(
            ("Finding", f"{waiver.check_name} of {waiver.feature or 'the model'}{scope}"),
            ("Owner", waiver.owner),
            ("Expiry", f"{words.moment(waiver.expires_at)} ({d.standing.state_of(waiver)})"),
            ("Given by", f"{words.signed(waiver)} (entry {waiver.entry})"),
            ("Reason", waiver.reason),
            ("Held at this check", "yes" if waiver.entry in applied else "no"),
        )


def sign_off(d: Dossier) -> Iterator[Block]:
    stored = d.stored
    yield from (approval_notice(d, approval) for approval in d.standing.approvals)
    if not d.standing.approvals:
        yield Text(f"Nobody had signed {d.name} off by {words.moment(d.now)}.")
    yield Text(
        "An approval over a failure or an error is an override. Names are those that the people or "
        "jobs gave; whydrift does not authenticate them.",
        muted=True,
    )
    yield from _alerts(d)

    yield Heading("The record")
    yield Text(
        "Each entry of the record is hashed together with the one before it. So the head below, "
        "kept in this report, vouches for every entry up to it: a later change to one would show."
    )
    yield facts(
        ("This verdict", f"entry {stored.entry}, by {words.signed(stored)}"),
        code("Its identity", stored.identity),
        ("This report", f"by {d.workspace.config.actor}, {words.moment(d.now)}"),
        code("Record's head", str(d.head)),
    )
    yield Text("To confirm that the record, and the files that it names, are unchanged:")
    yield Command(words.command("verify", [stored.model], ["--head", d.head]))
    yield from _reproduction(d)


def _alerts(d: Dossier) -> Iterator[Block]:
    entries = {verdict.entry for verdict in d.standing.siblings}
    raised = [a for a in d.record.alerts.history(d.stored.model) if a.verdict in entries][-10:]
    if not raised:
        return
    closed = {
        alert: f"by {words.signed(row)}" + (f": {row.reason}" if row.reason else "")
        for alert, row in d.record.alerts.acknowledgements().items()
    }
    yield Heading("Alerts")
    yield table(
        {"Raised": "text", "Message": "prose", "Acknowledged": "prose"},
        ([words.moment(a.recorded_at), a.message, closed.get(a.id, "not yet")] for a in raised),
    )


def _reproduction(d: Dossier) -> Iterator[Block]:
    stored = d.stored
    version = [] if stored.version is None else ["--version", stored.version]
    if d.is_fresh:
        yield Text("The fresh rows are not kept. With the same file and options, this checks them:")
        source = d.evidence.window_source or "FILE"
        yield Command(words.command("drift", [stored.model, source], version))
    elif d.verdict.checks:
        yield Text("To measure afresh, judge by the same limits, and compare with this verdict:")
        yield Command(
            words.command("verify", [stored.model], ["--replay", "--entry", stored.entry])
        )
    elif version:
        yield Text("To try the check again:")
        yield Command(words.command("check", [stored.model], version))
