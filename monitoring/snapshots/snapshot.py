"""A frozen validation table, named by the SHA-256 of what it holds."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.snapshots.options import Column, ReadOptions, kind_of
from whydrift.monitoring.snapshots.reader import read_table
from whydrift.monitoring.snapshots.sources import Source

Label = str | int | float | bool
Suite = tuple[dict[str, Any], ...]


class SnapshotError(WhydriftError):
    """A snapshot is missing, was altered, or cannot take the place of the one before."""


@dataclass(frozen=True)
class Roles:
    """What each kept column is for. Freezing fills in ``features`` from the models."""

    target: str
    features: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()
    weight: str | None = None
    time: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        names = (*self.features, *self.keep, *self.segments, self.weight, self.time, self.target)
        return tuple(dict.fromkeys(name for name in names if name is not None))


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The rows on which every version of a model is explained, and how they are scored."""

    hash: str
    frame: pd.DataFrame
    roles: Roles
    metric: str
    positive: Label | None
    suite: Suite

    @property
    def target(self) -> str:
        return self.roles.target

    @property
    def rows(self) -> int:
        return len(self.frame)

    @property
    def X(self) -> pd.DataFrame:
        """Every column but the target, the features first."""
        return self.frame.drop(columns=self.target)

    @property
    def y(self) -> pd.Series:
        """The labels; a row without one is missing here."""
        return self.frame[self.target]

    @property
    def weights(self) -> pd.Series | None:
        return None if self.roles.weight is None else self.frame[self.roles.weight]


def read_window(
    source: Source, snapshot: Snapshot, options: ReadOptions | None = None
) -> pd.DataFrame:
    """Read fresh rows with the snapshot's names and types. Only the features must be there."""
    columns = {
        name: Column.of(
            column.dtype,
            tuple(column.dropna().unique())
            if kind_of(column.dtype) == "text" or column.dtype == "category"
            else (),
        )
        for name, column in snapshot.frame.items()
    }
    optional = set(columns) - set(snapshot.roles.features)
    window = read_table(source, columns, optional=optional, options=options)
    if snapshot.target in window and window[snapshot.target].isna().all():
        window = window.drop(columns=snapshot.target)
    return window[[name for name in columns if name in window]]


def snapshot_hash(frame: pd.DataFrame, roles: Roles, metric: str, positive: Label | None) -> str:
    """Roles and scoring count as content: results under other ones must never be reused."""
    content = {"table": table_hash(frame), "metric": metric, "positive": positive} | asdict(roles)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def table_hash(frame: pd.DataFrame) -> str:
    """A SHA-256 of names, kinds and values, which neither column order nor a library affects."""
    digest = hashlib.sha256()
    for name in sorted(frame.columns):
        for part in _parts(frame[name]):
            digest.update(len(part).to_bytes(8, "little"))
            digest.update(part)
    return digest.hexdigest()


def _parts(column: pd.Series) -> Iterator[bytes]:
    kind = kind_of(column.dtype)
    zone = str(getattr(column.dtype, "tz", None) or "")
    yield json.dumps([column.name, kind, column.dtype == "category", zone]).encode()
    yield np.packbits(column.isna().to_numpy()).tobytes()
    present = column.dropna()
    if kind == "text":
        codes, levels = pd.factorize(present)  # numbered in order of appearance
        yield json.dumps(levels.tolist()).encode()
        yield codes.astype("<i8").tobytes()
    elif kind == "date":
        yield pd.DatetimeIndex(present).as_unit("us").asi8.astype("<i8").tobytes()
    else:
        yield present.to_numpy("<f8" if kind == "number" else "<i8").tobytes()
