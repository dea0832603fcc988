"""Files of fresh data that have no verdict yet. Finding out opens no file and loads no model.

A verdict names a window by its content. So that a schedule need not read every file again, an
empty marker beside the profiles says which verdict a file got. Losing one costs only a reading.
"""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

import fsspec
from pydantic import TypeAdapter, ValidationError

from whydrift.explainers.errors import InputError
from whydrift.monitoring.checking.case import Outcome
from whydrift.monitoring.checking.fresh import FreshData, check_window, version_in_use
from whydrift.monitoring.checking.measuring import current_snapshot_hash
from whydrift.monitoring.checking.steps import Runner, directly
from whydrift.monitoring.config import Config
from whydrift.monitoring.failures import without_secrets
from whydrift.monitoring.gate.plain import digest_of
from whydrift.monitoring.gate.settings import METHOD_VERSION, Settings
from whydrift.monitoring.snapshots import ReadOptions
from whydrift.monitoring.workspace import Workspace

# What writers leave beside a table, and the names that they give it until it is whole.
_NO_TABLE = re.compile(r"^[._~]|\.(tmp|part|partial|crc|lock)$", re.IGNORECASE)
_DIGITS = 16


@dataclass(frozen=True)
class Arrival:
    """One file to check. ``path`` holds no credentials; the two digests name its marker."""

    model: str
    version: int | None
    path: str
    fingerprint: str
    conditions: str
    alert: bool = True


@dataclass(frozen=True, order=True)
class _File:
    modified: datetime
    path: str
    fingerprint: str


class FreshSource:
    """The files that WHYDRIFT_FRESH_DATA names for one model."""

    def __init__(self, workspace: Workspace, model: str) -> None:
        given = workspace.config.fresh_data
        assert given is not None
        self.workspace, self.model = workspace, model
        self.options = read_options(workspace.config)
        self._pattern = given.get_secret_value().replace("{model}", glob.escape(model)).rstrip("/")
        self.name = without_secrets(self._pattern) if "://" in self._pattern else self._pattern
        with _explained(f"The fresh data at {self.name} cannot be listed"):
            self._filesystem, self._glob = fsspec.core.url_to_fs(self._pattern)
        owner = _short([workspace.record.origin(), model])
        with self._marker_errors():
            self._storage, root = fsspec.core.url_to_fs(workspace.config.storage)
        self._markers = f"{root.rstrip('/')}/windows/{owner}"

    @property
    def absence(self) -> str:
        """For when nothing matches: the path may be wrong, or the first file yet to come."""
        return f"There is no fresh data for {self.model} at {self.name}."

    def pending(self, settings: Settings) -> list[Arrival] | None:
        """The files to check, oldest first; None if the pattern matches nothing at all.

        Each file is checked once. The newest stands for the present, so it is checked again
        whenever the version in use, the snapshot, the settings or the policy change.
        """
        if not (files := self._files()):
            return None
        record, model = self.workspace.record, self.model
        snapshot = current_snapshot_hash(self.workspace, model)
        version = version_in_use(self.workspace, model).number
        policy = replace(record.policy(model, version, snapshot), calibration=None).digest()
        conditions = _short(
            [version, snapshot, settings.digest(), policy, METHOD_VERSION, asdict(self.options)]
        )
        verdicts = record.verdicts.history(model, kind="window")
        checked = self._checked({verdict.identity[:_DIGITS] for verdict in verdicts})
        # What arrived before whydrift first looked is history: it is recorded without an alert.
        first_look = min((verdict.recorded_at for verdict in verdicts), default=None)
        due = [file for file in files[:-1] if file.fingerprint not in checked]
        if conditions not in checked.get(files[-1].fingerprint, ()):
            due.append(files[-1])

        def is_live(file: _File) -> bool:
            return file is files[-1] or (first_look is not None and file.modified > first_look)

        return [
            Arrival(model, version, file.path, file.fingerprint, conditions, is_live(file))
            for file in due
        ]

    def check(self, arrival: Arrival, settings: Settings, run: Runner = directly) -> Outcome:
        """Reach a verdict on a file. Unless that is an error, the file is no longer pending."""
        version = self.workspace.registry.resolve(self.model, arrival.version)
        fresh = FreshData(self._url(arrival.path), self.options)
        outcome = check_window(
            self.workspace, version, fresh, settings, alert=arrival.alert, run=run
        )
        if outcome.status != "error":
            parts = arrival.fingerprint, arrival.conditions, outcome.stored.identity[:_DIGITS]
            with self._marker_errors():
                self._storage.makedirs(self._markers, exist_ok=True)
                self._storage.pipe_file(f"{self._markers}/{'-'.join(parts)}", b"")
        return outcome

    def _files(self) -> list[_File]:
        filesystem, pattern = self._filesystem, self._glob
        with _explained(f"The fresh data at {self.name} cannot be listed"):
            filesystem.invalidate_cache()
            found = filesystem.glob(pattern, detail=True)
            is_one_folder = [entry["type"] for entry in found.values()] == ["directory"]
            if is_one_folder and not re.search(r"[*?]", pattern):
                found = filesystem.glob(f"{pattern}/*", detail=True)
            files = [self._file(path, entry, pattern) for path, entry in found.items()]
        return sorted(filter(None, files))

    def _file(self, path: str, entry: dict[str, Any], pattern: str) -> _File | None:
        """A file or, as one table, a folder of Parquet files."""
        if _NO_TABLE.search(path.rpartition("/")[2]) and path != pattern:
            return None
        parts = {path: entry}
        if entry["type"] == "directory":
            if "**" in pattern:  # its files match too
                return None
            found = self._filesystem.find(path, detail=True).items()
            parts = {name: part for name, part in found if _is_table(name.removeprefix(path))}
        if not parts:
            return None
        times = {name: self._modified(name) for name in parts}
        facts = [
            [name, part["size"], part.get("ETag"), times[name].isoformat()]
            for name, part in sorted(parts.items())
        ]
        return _File(max(times.values()), path, _short(facts))

    def _modified(self, path: str) -> datetime:
        try:
            modified: datetime = self._filesystem.modified(path)
        except NotImplementedError:  # then names decide the order
            return datetime.fromtimestamp(0, UTC)
        return modified.astimezone(UTC)

    def _url(self, path: str) -> str:
        """Put back the scheme, host and credentials that fsspec took off the pattern."""
        if "://" not in self._pattern:
            return path
        if self._pattern.endswith(self._glob):
            return self._pattern.removesuffix(self._glob) + path
        return str(self._filesystem.unstrip_protocol(path))

    def _checked(self, identities: set[str]) -> dict[str, set[str]]:
        """By fingerprint, the conditions under which it got a verdict that the record has."""
        with self._marker_errors():
            self._storage.invalidate_cache(self._markers)
            paths = self._storage.find(self._markers)
        checked: dict[str, set[str]] = {}
        for path in paths:
            match path.rpartition("/")[2].split("-"):
                case [fingerprint, conditions, identity] if identity in identities:
                    checked.setdefault(fingerprint, set()).add(conditions)
        return checked

    def _marker_errors(self) -> Any:
        return _explained(f"{without_secrets(self.workspace.config.storage)} cannot be used")


def read_options(config: Config) -> ReadOptions:
    """How every file of fresh data is read."""
    known = [name for name in asdict(ReadOptions()) if name != "query"]
    if unknown := sorted(config.fresh_options.keys() - known):
        raise InputError(
            f"WHYDRIFT_FRESH_OPTIONS has no option {unknown[0]!r}. It has: {', '.join(known)}."
        )
    try:
        return TypeAdapter(ReadOptions).validate_python(config.fresh_options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"WHYDRIFT_FRESH_OPTIONS, {problem['loc'][0]}: {problem['msg']}."
        ) from None


def _is_table(relative_path: str) -> bool:
    return not any(map(_NO_TABLE.search, relative_path.split("/")))


def _short(facts: list[Any]) -> str:
    return digest_of(facts)[:_DIGITS]


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each driver has errors of its own, which can quote the URL
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"{problem} ({reason}). Check the path and its permissions, and that its fsspec "
            "driver is installed."
        ) from error
