"""The check of one version on fresh data, against the snapshot."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile
from typing import Any

import pandas as pd

from whydrift.explainers.errors import InputError
from whydrift.monitoring.checking.baselines import champion_among, current_baseline
from whydrift.monitoring.checking.case import EXIT_STATUSES, Case, Outcome
from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
from whydrift.monitoring.checking.recording import decide, open_case
from whydrift.monitoring.checking.steps import Runner, directly
from whydrift.monitoring.gate.plain import digest_of
from whydrift.monitoring.gate.series import period_named, window_series
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.gate.windows import compare_windows
from whydrift.monitoring.record import StoredVerdict, Subject
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.snapshots import ReadOptions, Snapshot, read_table, read_window, table_hash
from whydrift.monitoring.snapshots.options import Column
from whydrift.monitoring.snapshots.sources import Source, describe
from whydrift.monitoring.workspace import Workspace


@dataclass(frozen=True)
class FreshData:
    """Where the rows are. ``time`` is by default the snapshot's time column, if they have it."""

    source: Source
    options: ReadOptions = field(default_factory=ReadOptions)
    time: str | None = None
    every: str | None = None

    def __post_init__(self) -> None:
        if self.every is not None:
            period_named(self.every)  # a mistyped option is bad use, and no verdict


def version_in_use(workspace: Workspace, name: str) -> ModelVersion:
    """The champion, else the baseline. The newest version may never have been let through."""
    champion = champion_among(workspace.registry.versions(name))
    return champion or current_baseline(workspace, name).version


def check_window(
    workspace: Workspace,
    version: ModelVersion,
    fresh: FreshData,
    settings: Settings,
    *,
    alert: bool = True,
    run: Runner = directly,
) -> Outcome:
    """Reach a verdict on fresh rows and record it, or recall the one already reached."""
    snapshot = current_snapshot_hash(workspace, version.name)
    subject = Subject(
        model=version.name,
        version=version.number,
        kind="window",
        snapshot=snapshot,
        settings=settings,
    )
    case = open_case(workspace, version, subject)
    case.attach(window_source=describe(fresh.source))
    evaluate = partial(_evaluate, workspace, case, snapshot, fresh, run)
    return decide(workspace, case, evaluate, run, alert=alert)


def _evaluate(
    workspace: Workspace, case: Case, snapshot: str, fresh: FreshData, run: Runner
) -> Verdict | StoredVerdict:
    version = case.version
    bench = run("verify snapshot", lambda: Bench.open(workspace, snapshot, case.subject.settings))
    rows, times = run("read fresh data", lambda: _read(fresh, bench.snapshot))
    window_hash = table_hash(rows)
    if times is not None:
        window_hash = digest_of([window_hash, table_hash(times.to_frame()), fresh.every])
    # A calibration measures the noise of retraining, which plays no part here.
    policy = workspace.record.policy(version.name, version.number, snapshot)
    case.establish(
        settings=bench.settings, window_hash=window_hash, policy=replace(policy, calibration=None)
    )
    case.attach(extras={"window_rows": len(rows), "labelled": bench.snapshot.target in rows})
    with ExitStack() as held:
        files = run("fetch model", lambda: held.enter_context(workspace.registry.fetch(version)))
        case.establish(artifact_hash=files.sha256)
        case.model_id = files.metadata.model_id
        if earlier := workspace.record.verdicts.reuse(case.subject):
            return earlier
        return run("compare", lambda: _judge(case, bench, files, rows, times, fresh.every))


def _read(fresh: FreshData, snapshot: Snapshot) -> tuple[pd.DataFrame, pd.Series | None]:
    rows = read_window(fresh.source, snapshot, fresh.options)
    time = fresh.time or snapshot.roles.time
    if time in rows:
        return rows, rows[time]
    if fresh.time:
        return rows, _times(fresh, fresh.time)
    if fresh.every:
        raise InputError("--every needs a time column in the fresh data. Name it with --time.")
    return rows, None


def _times(fresh: FreshData, name: str) -> pd.Series:
    """Numbers as they are, and text as dates in any spelling that the reader takes."""

    def read(column: Column) -> pd.Series:
        return read_table(fresh.source, {name: column}, options=fresh.options)[name]

    if not fresh.options.date_format and (times := read(Column())).dtype.kind in "iufM":
        return times
    return read(Column("date"))


def _judge(
    case: Case,
    bench: Bench,
    files: Artifact,
    rows: pd.DataFrame,
    times: pd.Series | None,
    every: str | None,
) -> Verdict:
    snapshot, settings = bench.snapshot, bench.settings
    labels = snapshot.y, rows.get(snapshot.target)
    options: dict[str, Any] = {"policy": case.subject.policy.policy, "settings": settings}
    with files.load(settings.scale, settings.positive) as model:
        tables = [bench.inputs(model, files.label, table) for table in (snapshot.frame, rows)]
        whole = compare_windows(model, tables[0], tables[1], *labels, **options)
        if times is None:
            return whole
        series = window_series(model, tables[0], tables[1], times, *labels, every=every, **options)
    case.series = series
    windows = [
        {
            "start": str(window.start),
            "end": str(window.end),
            "rows": window.rows,
            "status": window.verdict.status,
            "message": next((finding.message for finding in window.verdict.findings), None),
        }
        for window in series.windows
    ]
    case.attach(extras={**case.evidence.extras, "windows": windows})
    if series.verdict.status != "fail" or EXIT_STATUSES[whole.status] != 0:
        return whole
    # A long quiet stretch must not hide drift that has just begun.
    if _has_just_begun([window.verdict.status == "fail" for window in series.windows]):
        note = "The rows pass as a whole; the verdict is that of the latest window."
        return replace(series.verdict, notes=(*series.verdict.notes, note))
    note = (
        "Most windows differ from the snapshot while all together match it, as seasons do. "
        "The verdict is that of all the rows."
    )
    return replace(whole, notes=(*whole.notes, note))


def _has_just_begun(failed: list[bool]) -> bool:
    """Whether most of the windows before the latest run of failures were quiet."""
    earlier = list(dropwhile(bool, reversed(failed)))
    return 2 * sum(earlier) < len(earlier)
