"""Make a snapshot of a table for the models that will be explained on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whydrift.explainers import Model
from whydrift.explainers.errors import InputError
from whydrift.explainers.tables import listing
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.names import spelled_as
from whydrift.monitoring.snapshots.options import Column, ReadOptions, kind_of
from whydrift.monitoring.snapshots.overlap import Overlap, find_overlap
from whydrift.monitoring.snapshots.reader import read_table
from whydrift.monitoring.snapshots.scoring import fix_scoring, target_column
from whydrift.monitoring.snapshots.snapshot import (
    Label,
    Roles,
    Snapshot,
    SnapshotError,
    read_window,
    snapshot_hash,
)
from whydrift.monitoring.snapshots.sources import Source, describe
from whydrift.monitoring.snapshots.suite import build_suite, validate
from whydrift.monitoring.snapshots.values import as_numbers, refuse


@dataclass(frozen=True)
class Frozen:
    """A snapshot, and what was learned in freezing it.

    Attributes:
        changes: How it breaks the previous snapshot's suite, which the user accepted.
        overlap: None unless training rows were given.
    """

    snapshot: Snapshot
    source: str
    changes: tuple[str, ...] = ()
    overlap: Overlap | None = None
    notes: tuple[str, ...] = ()

    def details(self) -> dict[str, Any]:
        """Plain data for the record. It describes columns, and holds no rows."""
        snapshot = self.snapshot
        return {
            "source": self.source,
            "roles": {
                role: list(names) if isinstance(names, tuple) else names
                for role, names in asdict(snapshot.roles).items()
            },
            "metric": snapshot.metric,
            "positive": snapshot.positive,
            "unlabelled": int(snapshot.y.isna().sum()),
            "columns": [
                {"name": name, "kind": kind_of(column.dtype), "missing": int(column.isna().sum())}
                for name, column in snapshot.frame.items()
            ],
            "expectations": len(snapshot.suite),
            "accepted_changes": list(self.changes),
            "overlap": asdict(self.overlap) if self.overlap else None,
            "notes": list(self.notes),
        }


def freeze_table(
    source: Source,
    models: Sequence[Model],
    roles: Roles,
    *,
    metric: str | None = None,
    positive: Label | None = None,
    previous: Snapshot | None = None,
    training: Source | None = None,
    accept_changes: bool = False,
    options: ReadOptions | None = None,
) -> Frozen:
    """Read, validate and hash a table. Nothing is stored.

    ``models`` are the versions whose columns are kept; the first must find all of its own, and
    decides their types. A table that breaks the suite of ``previous`` raises `SnapshotError`,
    unless ``accept_changes`` is set.
    """
    options = options or ReadOptions()
    models = _in_one_spelling(models)
    frame, roles = _read(source, models, roles, options)
    _check_columns(frame, roles, models[0])
    metric, positive = fix_scoring(frame, roles, models[0], metric, positive)

    hash = snapshot_hash(frame, roles, metric, positive)
    changes: tuple[str, ...] = ()
    if previous is not None and previous.hash == hash:
        snapshot = previous
    else:
        snapshot = Snapshot(hash, frame, roles, metric, positive, build_suite(frame, roles))
        changes = _changes(previous, snapshot) if previous else ()
        if changes and not accept_changes:
            raise SnapshotError(
                "This table breaks the expectations of the current snapshot:\n"
                + "".join(f"  - {change}\n" for change in changes)
                + "Nothing was frozen. Mend the table or, if this is meant, add --accept-changes."
            )
        if broken := validate(frame, snapshot.suite).broken:
            raise SnapshotError(f"The table cannot be validated. {'; '.join(broken)}.")

    overlap = None
    if training is not None:
        rows = read_window(training, snapshot, replace(options, query=None, sheet=None))
        overlap = find_overlap(frame, rows[list(roles.features)])
    notes = _unseen_levels(frame, models[0])
    if lacking := [name for model in models for name in model.features or () if name not in frame]:
        notes.append(
            f"The table lacks {listing(lacking)}, so the version that needs it cannot be checked."
        )
    return Frozen(snapshot, describe(source), changes, overlap, tuple(notes))


def _in_one_spelling(models: Sequence[Model]) -> list[Model]:
    """LightGBM stores "a b" as "a_b", while another version may know the column's true name."""
    named = list(models)
    for other in models:
        named = [model.named_as(other.features or ()) for model in named]
    return named


def _read(
    source: Source, models: Sequence[Model], roles: Roles, options: ReadOptions
) -> tuple[pd.DataFrame, Roles]:
    features: dict[str, Column] = {}
    for model in models:
        for name, column in _known(model).items():
            if features.get(name, Column()) == Column():
                features[name] = column
    roles = _in_models_spelling(features, roles)
    if roles.target in (models[0].features or ()):
        raise InputError(
            f"The model takes {roles.target!r} as an input, so it cannot be the target. "
            "Name the column that the model predicts."
        )
    features.pop(roles.target, None)
    special = {
        roles.time: Column("date"),
        roles.weight: Column("number"),
        roles.target: target_column(models[0]),
    }
    columns = {name: special.get(name, Column()) for name in roles.columns} | features
    by_position = any(model.features is None for model in models)
    optional = set(features) - {*(models[0].features or ()), *roles.columns}
    frame = read_table(source, columns, optional=optional, others=by_position, options=options)
    if frame[roles.target].dtype.kind == "b" and columns[roles.target].kind is None:
        frame[roles.target] = as_numbers(frame[roles.target], "integer")

    # A model without names takes its columns by position, so there the order is content.
    given = {*roles.columns} - {*roles.segments, *features}
    inputs = [name for name in frame if name in features or (by_position and name not in given)]
    roles = replace(roles, features=tuple(inputs if by_position else sorted(inputs)))
    if roles.time is not None and roles.time not in features:
        frame[roles.time] = pd.to_datetime(frame[roles.time], utc=True).dt.tz_localize(None)
    return frame[list(roles.columns)], roles


def _known(model: Model) -> dict[str, Column]:
    dtypes, levels = model.dtypes, model.levels
    return {
        name: Column.of(dtypes.get(name), levels.get(name, ())) for name in model.features or ()
    }


def _in_models_spelling(features: dict[str, Column], roles: Roles) -> Roles:
    """Roles in a fixed order, and under the model's spelling where they name one of its inputs."""
    spell = partial(spelled_as, features)
    return Roles(
        target=roles.target,
        keep=tuple(sorted(set(map(spell, roles.keep)) - {roles.target})),
        segments=tuple(sorted(set(map(spell, roles.segments)))),
        weight=roles.weight and spell(roles.weight),
        time=roles.time and spell(roles.time),
    )


def _check_columns(frame: pd.DataFrame, roles: Roles, model: Model) -> None:
    if not roles.features:
        raise InputError("The table has no column for the model. Export its inputs too.")
    if roles.weight is not None:
        weights = frame[roles.weight]
        if (bad := ~(np.isfinite(weights) & (weights >= 0))).any() or not weights.any():
            refuse(
                (bad if bad.any() else ~bad).set_axis(frame.index + 1),
                "not a usable weight",
                "Weights must be present, finite, not negative, and not all zero.",
            )
    known = _known(model)
    for name in (*roles.features, *roles.segments):
        column = frame[name]
        if kind_of(column.dtype) == "text" and column.nunique() > limits.MAX_LEVELS:
            raise InputError(
                f"Column {name!r} has more than {limits.MAX_LEVELS:,} categories, the limit. "
                "Use a random sample of the rows."
            )
        levels = known.get(name, Column()).levels
        if 0 < len(levels) <= 100 and column.count() and not column.isin(levels).any():
            raise InputError(
                f"The model knows none of the values in column {name!r}. Spell them as it was "
                f"trained: {listing(levels)}."
            )


def _unseen_levels(frame: pd.DataFrame, model: Model) -> list[str]:
    """They may be real, or misspelt. Either way the model gets them as they are."""
    counts = {
        name: int((~frame[name].dropna().isin(column.levels)).sum())
        for name, column in _known(model).items()
        if column.levels
    }
    return [
        f"In {count:,} of the rows, {name!r} holds a category that the model was not trained on."
        for name, count in counts.items()
        if count
    ]


def _changes(previous: Snapshot, snapshot: Snapshot) -> tuple[str, ...]:
    changes = list(validate(snapshot.frame, previous.suite).broken)
    # Each of these would quietly take a check away, or change what the checks measure.
    was, now = previous.roles, snapshot.roles
    if lost := [name for name in was.segments if name not in now.segments]:
        changes.append(f"the segments {listing(lost)} are no longer given")
    for setting, before, after in [
        ("target", was.target, now.target),
        ("weight", was.weight or now.weight, now.weight),
        ("time column", was.time or now.time, now.time),
        ("metric", previous.metric, snapshot.metric),
        ("positive class", previous.positive, snapshot.positive),
    ]:
        if before != after:
            changes.append(f"the {setting} was {before!r}, and is now {after!r}")
    return tuple(changes)
