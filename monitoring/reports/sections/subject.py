"""What was checked, and on which rows."""

from collections.abc import Iterator
from typing import Any

from whydrift.monitoring.gate.words import percent
from whydrift.monitoring.record import StoredSnapshot
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Block, Heading, Notice, Text, code, facts, table
from whydrift.monitoring.reports.dossier import Dossier

_MOST_COLUMNS = 30
_STATED = ("purpose", "owner")
_ROLES = {
    "target": "target",
    "features": "feature",
    "segments": "segment",
    "weight": "weight",
    "time": "time",
    "keep": "kept",
}


def model(d: Dossier) -> Iterator[Block]:
    stored, evidence = d.stored, d.evidence
    tags = {key: text for key, text in evidence.tags.items() if key.lower() not in _STATED}
    purpose = purpose_of(d)
    yield facts(
        ("Name", stored.model),
        ("Purpose", purpose or "not stated: the model has no description or purpose tag in MLflow"),
        ("Owner", _tag(d, "owner") or "not stated: the model has no owner tag in MLflow"),
        ("Other tags", "\n".join(f"{key}: {tags[key]}" for key in sorted(tags))) if tags else None,
    )
    yield Heading(f"{words.capital(d.name)}, which was checked")
    yield facts(
        ("Aliases then", _aliases(evidence.aliases)),
        code("Source", evidence.source),
        code("SHA-256 of files", stored.artifact_hash),
        code("MLflow run", stored.run_id),
        ("Why the baseline", evidence.baseline_reason) if stored.status == "baseline" else None,
    )
    if d.is_comparison:
        yield Heading(f"Version {stored.baseline_version}, the baseline")
        yield facts(
            ("Why this one", evidence.baseline_reason),
            ("Aliases then", _aliases(evidence.baseline_aliases)),
            code("SHA-256 of files", stored.baseline_artifact_hash),
        )


def purpose_of(d: Dossier) -> str:
    return "\n".join(filter(None, [_tag(d, "purpose"), d.evidence.description]))


def _tag(d: Dossier, name: str) -> str:
    return "; ".join(text for key, text in d.evidence.tags.items() if key.lower() == name)


def snapshot(d: Dossier) -> Iterator[Block]:
    yield Text(
        "The snapshot is a frozen table of validation rows. Every version is measured on it, so a "
        "difference between versions cannot come from the data. This report holds none of its rows."
    )
    frozen = d.snapshot
    if frozen is None:
        yield facts(code("Hash", d.stored.snapshot), ("Details", None))
        return
    details, newest = frozen.details, d.freezes[-1]
    if newest.snapshot != frozen.snapshot:
        yield Notice("note", f"Another snapshot has replaced it: frozen by {words.signed(newest)}.")
    unlabelled = f", {n:,} of them without a label" if (n := details.get("unlabelled")) else ""
    yield facts(
        ("Source", frozen.source),
        ("Frozen by", f"{words.signed(frozen)} (entry {frozen.entry})"),
        (
            "Age",
            f"{words.age(frozen.recorded_at, d.stored.recorded_at)} at the check; "
            f"{words.age(frozen.recorded_at, d.now)} at this report",
        ),
        ("Rows", f"{frozen.row_count:,}{unlabelled}"),
        ("Target", frozen.target),
        code("SHA-256 of content", frozen.snapshot),
        ("Validation", _validation(frozen)),
        ("Independence", independence(frozen)),
    )
    yield from (Text(note, muted=True) for note in details.get("notes", ()))
    if d.is_fresh:
        extras = d.evidence.extras
        yield Heading("The fresh data")
        yield facts(
            ("Source", d.evidence.window_source),
            ("Rows", f"{extras['window_rows']:,}" if "window_rows" in extras else None),
            ("Labels", {True: "yes", False: "no"}.get(extras.get("labelled", ""))),
            code("SHA-256 of content", d.stored.window_hash),
        )
    if len(columns := schema(frozen)) > _MOST_COLUMNS:
        gaps = sum(column["missing"] > 0 for column in columns)
        yield Text(
            f"The appendix lists its {len(columns):,} columns. Values are missing in {gaps:,}."
        )
    else:
        yield from _columns(frozen)


def appendix(d: Dossier) -> Iterator[Block]:
    if d.snapshot and len(schema(d.snapshot)) > _MOST_COLUMNS:
        yield from _columns(d.snapshot)


def _columns(frozen: StoredSnapshot) -> Iterator[Block]:
    if columns := schema(frozen):
        yield Heading("The snapshot's columns")
        yield table(
            {"Column": "name", "Role": "text", "Type": "text", "Missing values": "number"},
            (
                [c["name"], c["role"], c["kind"], _missing(c["missing"], frozen.row_count)]
                for c in columns
            ),
        )


def schema(frozen: StoredSnapshot) -> list[dict[str, Any]]:
    """Each column's ``name, role, kind, missing``."""
    roles: dict[str, list[str]] = {}
    for key, role in _ROLES.items():
        names = frozen.details.get("roles", {}).get(key) or []
        for name in [names] if isinstance(names, str) else names:
            roles.setdefault(name, []).append(role)
    return [
        {**column, "role": ", ".join(roles.get(column["name"], ()))}
        for column in frozen.details.get("columns", ())
    ]


def independence(frozen: StoredSnapshot) -> str:
    if frozen.independence == "verified":
        return "Verified: its rows are not among the training rows, beyond what chance explains."
    if frozen.independence == "overlapping":
        shared = words.count(frozen.overlap_rows or 0, "row")
        return f"Not independent: the training data holds {shared} of it, so scores are flattered."
    if frozen.details.get("overlap"):
        return "Not verified: equal rows are too common in this table to tell a leak from chance."
    return "Not verified: the training rows were not given when it was frozen."


def _validation(frozen: StoredSnapshot) -> str | None:
    if "expectations" not in frozen.details:
        return None
    met = words.count(frozen.details["expectations"], "expectation")
    text = f"It met its {met} (Great Expectations), which were drawn from it when it was frozen."
    if frozen.accepted_changes:
        changes = "; ".join(frozen.accepted_changes)
        text += f" It broke those of the snapshot before, and this was accepted: {changes}"
    return words.sentence(text)


def _aliases(aliases: Any) -> str:
    return ", ".join(f"@{alias}" for alias in aliases) or "none"


def _missing(missing: int, rows: int) -> str:
    return f"{missing:,} ({percent(missing / rows)})" if missing else "0"
