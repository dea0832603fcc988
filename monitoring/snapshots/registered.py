"""Freeze a snapshot for a registered model, store it, and record it."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from whydrift.explainers.errors import ModelError
from whydrift.monitoring.checking.baselines import current_baseline
from whydrift.monitoring.snapshots.freezing import Frozen, freeze_table
from whydrift.monitoring.snapshots.snapshot import Roles, SnapshotError
from whydrift.monitoring.snapshots.sources import Source
from whydrift.monitoring.snapshots.store import NewerSnapshotError
from whydrift.monitoring.workspace import Workspace


def freeze_model(
    workspace: Workspace, name: str, source: Source, roles: Roles, **choices: Any
) -> Frozen:
    """Make a table the model's snapshot. ``choices`` are the keywords of `freeze_table`."""
    current = workspace.record.snapshots.current(name)
    previous, lost = None, None
    try:
        previous = workspace.snapshots.load(current.snapshot) if current else None
    except NewerSnapshotError:
        raise
    except SnapshotError as error:
        lost = error

    baseline, newest = current_baseline(workspace, name).version, workspace.registry.resolve(name)
    notes = []
    with ExitStack() as loaded:
        try:
            models = [loaded.enter_context(workspace.registry.load(baseline))]
        except ModelError as error:
            raise ModelError(
                f"{error} It is the baseline; to start from another version, use "
                "`whydrift approve`."
            ) from error
        if newest.number != baseline.number:
            try:
                models.append(loaded.enter_context(workspace.registry.load(newest)))
            except ModelError as error:  # one bad version must not keep the others unchecked
                notes.append(f"Only the baseline's columns are kept: {error}")
        frozen = freeze_table(source, models, roles, previous=previous, **choices)

    snapshot = frozen.snapshot
    frozen = replace(frozen, notes=(*notes, *frozen.notes))
    if lost and current and current.snapshot != snapshot.hash:
        if not choices.get("accept_changes"):
            raise SnapshotError(f"{lost} To replace it with this table, add --accept-changes.")
        frozen = replace(frozen, changes=("the previous snapshot was missing or altered",))

    workspace.snapshots.save(snapshot)  # first, so that the record never names a missing file
    workspace.record.snapshots.add(
        name,
        snapshot.hash,
        source=frozen.source,
        target=snapshot.target,
        row_count=snapshot.rows,
        overlap_rows=frozen.overlap.beyond_chance if frozen.overlap else None,
        accepted_changes=frozen.changes,
        details=frozen.details(),
    )
    return frozen
