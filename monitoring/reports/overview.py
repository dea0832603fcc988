"""One static page on every model, with the reports that it links to in a folder beside it."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version as release_of
from pathlib import Path
from urllib.parse import quote

from whydrift.monitoring.gate.plain import digest_of
from whydrift.monitoring.record import Alert, FullVerdict, Record, StoredVerdict
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import (
    Block,
    Document,
    Heading,
    Link,
    Notice,
    Section,
    Text,
    code,
    facts,
    table,
)
from whydrift.monitoring.reports.dossier import Dossier, latest_by_version, load_recent
from whydrift.monitoring.reports.figures import drift_over_versions
from whydrift.monitoring.reports.html import to_html
from whydrift.monitoring.reports.outline import compose
from whydrift.monitoring.reports.sections.history import versions_table
from whydrift.monitoring.reports.standing import Standing, decision_on
from whydrift.monitoring.reports.writing import destination, save
from whydrift.monitoring.workspace import Workspace

_URGENCY = ("fail", "error", "warn")
_MOST_ALERTS = 10


@dataclass(frozen=True)
class Overview:
    path: Path
    models: list[str]
    reports: list[Path]
    damage: list[str]


def write_overview(
    workspace: Workspace,
    path: str | Path,
    *,
    versions: int = 3,
    announce: Callable[[str], None] = lambda step: None,
) -> Overview:
    """Write the page, and reports on each model's last ``versions`` and its latest fresh data.

    A report that is there already is kept if nothing that it shows has changed.
    """
    path = destination(path, (".html",))
    record, now = workspace.record, datetime.now(UTC)
    names = {*record.snapshots.models(), *(v.model for v in record.verdicts.history())}
    models = sorted((_Model(record, name, now) for name in names), key=_Model.urgency)
    links, reports, damage = {}, [], []
    for model in models:
        for stored in model.reported(versions):
            announce(words.verdict_title(stored))
            report = path.with_name(f"{path.stem}-reports") / f"{model.slug}-{stored.entry}.html"
            damage += _refresh(workspace, stored, report, model.stamp)
            links[stored.entry] = quote(f"{report.parent.name}/{report.name}")
            reports.append(report)

    head, damage = str(record.head()), list(dict.fromkeys(damage))
    front = [*(Notice("damaged", text) for text in damage), *_front(models, links)]
    sections = [Section("models", "", "All models", [*front, facts(code("Record's head", head))])]
    sections += [Section(m.slug, "", m.name, list(m.blocks(links))) for m in models]
    alerts = sum(len(model.alerts) for model in models)
    subtitle = f"{words.count(len(models), 'model')}, {words.count(alerts, 'open alert')}"
    page = Document("Overview", "Models under watch", subtitle, words.moment(now), head, sections)
    save(path, to_html(page))
    return Overview(path, [model.name for model in models], reports, damage)


class _Model:
    def __init__(self, record: Record, name: str, now: datetime) -> None:
        self.record, self.name, self.now = record, name, now
        self.history = record.verdicts.history(name)
        self.recent = load_recent(record, latest_by_version(self.history))
        self.newest: FullVerdict | None = self.recent[-1] if self.recent else None
        self.standing = Standing.of(record, self.newest, now) if self.newest else None
        self.fresh = next((v for v in reversed(self.history) if v.kind == "window"), None)
        self.alerts: list[Alert] = record.alerts.open(name)
        self.snapshot = record.snapshots.current(name)
        self.approvals = record.decisions.approvals(name)

    @property
    def slug(self) -> str:
        """Safe in a path and in a link, and distinct also where case does not count."""
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return f"{re.sub('[^A-Za-z0-9]+', '-', self.name)[:40].strip('-') or 'model'}-{digest}"

    @cached_property
    def stamp(self) -> str:
        """A digest of all that this model's reports show, but for the time and the head."""
        record, name = self.record, self.name
        rows = [*self.history, *self.alerts, *self.approvals, *record.snapshots.history(name)]
        entries = [row.entry for row in (*rows, *record.thresholds.history(name))]
        waivers = [(w.entry, w.expires_at > self.now) for w in record.decisions.waivers(name)]
        return digest_of([release_of("whydrift"), record.origin(), entries, waivers])

    def urgency(self) -> tuple[bool, int, str]:
        seen = [self.newest and self.newest.stored.status, self.fresh and self.fresh.status]
        rank = next((at for at, status in enumerate(_URGENCY) if status in seen), len(_URGENCY))
        return not self.alerts, rank, self.name

    def reported(self, versions: int) -> list[StoredVerdict]:
        return [
            *(full.stored for full in self.recent[::-1][:versions]),
            *filter(None, [self.fresh]),
        ]

    def row(self, links: dict[int, str]) -> list[str | Link]:
        newest: list[str | Link] = ["never checked", "", ""]
        if self.newest and self.standing:
            stored = self.newest.stored
            decision = decision_on(stored, self.approvals)
            if not decision and any(f.status == "waived" for f in self.newest.verdict.findings):
                decision = "lapsed" if self.standing.lapsed else "waived"
            newest = [
                Link(f"Version {stored.version}", links[stored.entry]),
                stored.status,
                decision,
            ]
        return [
            Link(self.name, f"#{self.slug}"),
            *newest,
            self.fresh.status if self.fresh else "",
            f"{len(self.alerts):,}",
            words.age(self.snapshot.recorded_at, self.now) if self.snapshot else "none",
        ]

    def blocks(self, links: dict[int, str]) -> Iterator[Block]:
        for alert in self.alerts[::-1][:_MOST_ALERTS]:
            yield Notice(
                "error" if alert.kind == "error" else "fail",
                words.sentence(alert.message),
                f"Open alert {alert.id} on {words.version_name(alert.version)}, since "
                f"{words.moment(alert.recorded_at)}. {alert.next_step}",
            )
        if len(self.alerts) > _MOST_ALERTS:
            yield Text(
                f"{len(self.alerts) - _MOST_ALERTS:,} older alerts are open too.", muted=True
            )
        baseline, frozen = self.record.decisions.baseline(self.name), self.snapshot
        yield facts(
            ("Baseline", f"version {baseline.version}" if baseline else "none yet"),
            ("Snapshot", frozen and f"{frozen.row_count:,} rows, frozen by {words.signed(frozen)}"),
        )
        if figure := drift_over_versions(self.recent):
            yield figure
        if self.recent:
            yield versions_table(self.recent, self.approvals, links)
        if fresh := self.fresh:
            name = Link(words.capital(words.version_name(fresh.version)), links[fresh.entry])
            yield Heading("The latest fresh data")
            yield table(
                {"Version": "text", "Checked": "text", "Cause": "prose", "Verdict": "status"},
                [[name, f"{fresh.recorded_at:%Y-%m-%d}", fresh.message or "", fresh.status]],
            )


def _front(models: list[_Model], links: dict[int, str]) -> Iterator[Block]:
    if not models:
        yield Text("The record holds no model yet. Start with `whydrift freeze`.")
        return
    yield table(
        {
            "Model": "name",
            "Newest checked": "text",
            "Verdict": "status",
            "Decision": "status",
            "Fresh data": "status",
            "Open alerts": "number",
            "Snapshot's age": "number",
        },
        (model.row(links) for model in models),
    )


def _refresh(workspace: Workspace, stored: StoredVerdict, path: Path, stamp: str) -> list[str]:
    """Write a report unless it is current, and return the damage that it shows."""
    dossier = Dossier(workspace, stored.entry)
    if not dossier.damage and path.is_file() and stamp.encode() in path.read_bytes()[:1024]:
        return []
    save(path, to_html(compose(dossier), "" if dossier.damage else stamp))
    return dossier.damage
