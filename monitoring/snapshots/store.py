"""Snapshots at rest: one Parquet file each, in a folder or at any fsspec URL."""

import hashlib
import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.snapshots.files import write_atomically
from whydrift.monitoring.snapshots.snapshot import Roles, Snapshot, SnapshotError, snapshot_hash
from whydrift.monitoring.snapshots.sources import describe

FORMAT_VERSION = 1
_MANIFEST = b"whydrift"


class NewerSnapshotError(SnapshotError):
    """The file comes from a later release, and is left alone."""


class SnapshotStore:
    """Keeps each snapshot as ``<hash>.parquet``, with its roles and suite in the file's footer."""

    def __init__(self, url: str | Path) -> None:
        self._name = describe(url)
        try:
            self._filesystem, self._root = fsspec.core.url_to_fs(str(url))
        except (ImportError, ValueError) as error:
            raise UnavailableError(
                f"Snapshots cannot be kept at {self._name} ({type(error).__name__}). Check "
                "WHYDRIFT_STORAGE_URL, and install its fsspec driver, such as s3fs or gcsfs."
            ) from None
        except Exception as error:  # some drivers connect at once
            raise self._unavailable(error) from None

    def location(self, hash: str) -> str:
        """Where a snapshot is kept, without credentials."""
        return f"{self._name.rstrip('/')}/{hash}.parquet"

    def save(self, snapshot: Snapshot) -> None:
        """Store a snapshot, unless an intact copy is there. A damaged one is replaced."""
        try:
            self.load(snapshot.hash)
        except NewerSnapshotError:
            raise
        except SnapshotError:
            data = _encode(snapshot)
            try:
                write_atomically(self._filesystem, self._path(snapshot.hash), data)
            except Exception as error:
                raise self._unavailable(error) from None

    def load(self, hash: str) -> Snapshot:
        """Read a snapshot, and make sure that it is the one that was frozen."""
        restore = "Restore it from a backup, or freeze the same table again."
        path, location = self._path(hash), self.location(hash)
        try:
            data = self._filesystem.cat_file(path)
        except FileNotFoundError:
            raise SnapshotError(f"The snapshot {location} is missing. {restore}") from None
        except Exception as error:
            raise self._unavailable(error) from None
        try:
            snapshot = _decode(data, hash)
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException):
            snapshot = None
        if snapshot is None:
            raise SnapshotError(
                f"The snapshot {location} was altered: it no longer matches its hash. {restore}"
            )
        return snapshot

    def _unavailable(self, error: Exception) -> UnavailableError:
        """Each driver has errors of its own. None of them means that a snapshot is lost."""
        code = getattr(error, "errno", None)
        cause = os.strerror(code) if isinstance(code, int) and code > 0 else type(error).__name__
        return UnavailableError(
            f"The snapshots at {self._name} cannot be read or written ({cause}). "
            "Check the connection, the permissions and the free space."
        )

    def _path(self, hash: str) -> str:
        if not re.fullmatch("[0-9a-f]{64}", hash):
            raise SnapshotError(f"{hash!r} is not a snapshot's hash, which has 64 hex digits.")
        return f"{self._root.rstrip('/')}/{hash}.parquet"


def _suite_digest(hash: str, suite: Any) -> str:
    # The suite stays out of the snapshot's name, so that better suites rename no snapshots.
    return hashlib.sha256(json.dumps([hash, suite], sort_keys=True).encode()).hexdigest()


def _encode(snapshot: Snapshot) -> bytes:
    manifest = {
        "format": FORMAT_VERSION,
        "roles": asdict(snapshot.roles),
        "metric": snapshot.metric,
        "positive": snapshot.positive,
        "categorical": list(snapshot.frame.select_dtypes("category")),
        "suite": snapshot.suite,
        "suite_digest": _suite_digest(snapshot.hash, snapshot.suite),
    }
    table = pa.Table.from_pandas(snapshot.frame, preserve_index=False)
    table = table.replace_schema_metadata({_MANIFEST: json.dumps(manifest, allow_nan=False)})
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())


def _decode(data: bytes, hash: str) -> Snapshot | None:
    file = pq.ParquetFile(pa.BufferReader(data))
    manifest = json.loads(file.schema_arrow.metadata[_MANIFEST])
    if manifest["format"] > FORMAT_VERSION:
        raise NewerSnapshotError(
            f"Snapshot {hash[:12]} has format {manifest['format']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade whydrift."
        )
    given: dict[str, Any] = {
        role: tuple(names) if isinstance(names, list) else names
        for role, names in manifest["roles"].items()
    }
    roles = Roles(**given)
    table = file.read()
    frame = pd.DataFrame(
        {name: _column(table[name], name in manifest["categorical"]) for name in table.column_names}
    )
    metric, positive, suite = manifest["metric"], manifest["positive"], tuple(manifest["suite"])
    intact = (
        tuple(frame.columns) == roles.columns
        and snapshot_hash(frame, roles, metric, positive) == hash
        and _suite_digest(hash, suite) == manifest["suite_digest"]
    )
    return Snapshot(hash, frame, roles, metric, positive, suite) if intact else None


def _column(array: pa.ChunkedArray, categorical: bool) -> pd.Series:
    if categorical:
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        levels = pd.Index(array.drop_null().unique().to_pandas()).sort_values()
        return array.to_pandas().astype(pd.CategoricalDtype(levels))
    if pa.types.is_boolean(array.type) and array.null_count:
        return array.to_pandas().astype("boolean")
    return array.to_pandas()
