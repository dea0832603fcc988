"""Profiles at rest, beside the snapshots. Each is computed once, and found without its model."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import fsspec

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.failures import UnavailableError, without_secrets
from whydrift.monitoring.gate.plain import digest_of
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.settings import METHOD_VERSION, Settings
from whydrift.monitoring.snapshots.files import write_atomically


class ProfileStoreError(WhydriftError):
    """A profile is missing, or is not the one that a verdict was made from."""


@dataclass(frozen=True)
class StoredProfile:
    """``path`` is relative to the storage URL."""

    profile: Profile
    path: str
    sha256: str

    @property
    def reference(self) -> dict[str, str]:
        """What a verdict's evidence keeps of it."""
        return {"path": self.path, "sha256": self.sha256}


def profile_key(artifact_hash: str, snapshot: str, settings: Settings, seed: int = 0) -> str:
    """A digest of all that decides a profile."""
    return digest_of([artifact_hash, snapshot, settings.digest(), seed, METHOD_VERSION])


class ProfileStore:
    """Keeps ``profiles/<key>/<sha256>.zip``. Damage shows, and evidence is never overwritten."""

    def __init__(self, storage_url: str) -> None:
        self._name = without_secrets(storage_url)
        with self._storage_errors():
            self._filesystem, root = fsspec.core.url_to_fs(storage_url)
        self._root = root.rstrip("/")

    def find(self, key: str) -> StoredProfile | None:
        """An intact profile with this key, if there is one."""
        folder = f"profiles/{key}"
        with self._storage_errors():
            self._filesystem.invalidate_cache(f"{self._root}/{folder}")
            try:
                listing = self._filesystem.ls(f"{self._root}/{folder}", detail=False)
            except FileNotFoundError:
                return None
        names = sorted(path.rpartition("/")[2] for path in listing if path.endswith(".zip"))
        found = (self._read(f"{folder}/{name}", name.removesuffix(".zip")) for name in names)
        return next(filter(None, found), None)

    def save(self, key: str, profile: Profile) -> StoredProfile:
        content = profile.to_bytes()
        sha256 = hashlib.sha256(content).hexdigest()
        path = f"profiles/{key}/{sha256}.zip"
        with self._storage_errors():
            write_atomically(self._filesystem, f"{self._root}/{path}", content)
        return StoredProfile(profile, path, sha256)

    def load(self, reference: Mapping[str, str]) -> Profile:
        """The very profile that a verdict's evidence refers to."""
        if stored := self._read(reference["path"], reference["sha256"]):
            return stored.profile
        raise ProfileStoreError(
            f"The profile {self._name}/{reference['path']} is missing or was altered. Restore it "
            "from a backup, and check WHYDRIFT_STORAGE_URL."
        )

    def _read(self, path: str, sha256: str) -> StoredProfile | None:
        with self._storage_errors():
            try:
                content = self._filesystem.cat_file(f"{self._root}/{path}")
            except FileNotFoundError:
                return None
        if hashlib.sha256(content).hexdigest() != sha256:
            return None
        return StoredProfile(Profile.from_bytes(content), path, sha256)

    @contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each driver has errors of its own
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise UnavailableError(
                f"Profiles cannot be kept under {self._name} ({reason}). Check the connection, "
                "the space and the permissions, and that its fsspec driver is installed."
            ) from error
