"""The profiles of one table's and family's versions, kept on disk if a cache is given."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.gate.tables import load
from benchmarks.gate.versions import versions
from whydrift.monitoring import Profile, profile


@dataclass(frozen=True)
class Trial:
    """A profiled version. ``blamed`` holds the features of its fault, and is empty if harmless."""

    name: str
    blamed: tuple[str, ...]
    profile: Profile


def trials(table: str, family: str, data: Path | None, cache: Path | None) -> list[Trial]:
    path = cache / f"{table}.{family}.zip" if cache else None
    if path and path.exists():
        return _read(path)
    rows = load(table, data)
    found = [
        Trial(each.name, each.blamed, profile(each.model, rows.snapshot, rows.snapshot_y))
        for each in versions(rows, family)
    ]
    if path:
        _write(path, found)
    return found


def _read(path: Path) -> list[Trial]:
    with zipfile.ZipFile(path) as archive:
        return [
            Trial(name, tuple(blamed), Profile.from_bytes(archive.read(name)))
            for name, blamed in json.loads(archive.read("index.json")).items()
        ]


def _write(path: Path, found: list[Trial]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("index.json", json.dumps({each.name: each.blamed for each in found}))
        for each in found:
            archive.writestr(each.name, each.profile.to_bytes())
    partial.rename(path)
