"""A model's snapshot, and the profiles of its versions on it."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from whydrift.explainers.errors import InputError, ModelError
from whydrift.explainers.tables import listing
from whydrift.monitoring.checking.settings import on_snapshot
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.profile_store import ProfileStore, StoredProfile, profile_key
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.registry.versions import ModelVersion, Registry
from whydrift.monitoring.snapshots import Snapshot
from whydrift.monitoring.workspace import Workspace

if TYPE_CHECKING:
    from whydrift.explainers import Model


def current_snapshot_hash(workspace: Workspace, name: str) -> str:
    if frozen := workspace.record.snapshots.current(name):
        return frozen.snapshot
    raise InputError(
        f"The model {name!r} has no snapshot yet. Freeze its validation table first: "
        f"whydrift freeze {shlex.quote(name)} FILE --target COLUMN"
    )


@dataclass(frozen=True)
class Bench:
    """One snapshot and one set of settings, on which every version is measured alike."""

    snapshot: Snapshot
    settings: Settings
    store: ProfileStore

    @classmethod
    def open(cls, workspace: Workspace, snapshot_hash: str, settings: Settings) -> "Bench":
        """Load a snapshot, which verifies it."""
        snapshot = workspace.snapshots.load(snapshot_hash)
        return cls(snapshot, on_snapshot(settings, snapshot), workspace.profiles)

    def key(self, artifact: Artifact) -> str:
        return profile_key(artifact.sha256, self.snapshot.hash, self.settings)

    def profile(self, artifact: Artifact) -> StoredProfile:
        """The stored profile of these files. Only if there is none is the model loaded."""
        key = self.key(artifact)
        return self.store.find(key) or self.store.save(key, self.measure_files(artifact))

    def profile_of(self, registry: Registry, version: ModelVersion) -> Profile:
        with registry.fetch(version) as artifact:
            return self.profile(artifact).profile

    def measure_files(self, artifact: Artifact) -> Profile:
        with artifact.load(self.settings.scale, self.settings.positive) as model:
            return self.measure(model, artifact.label)

    def measure(self, model: "Model", label: str) -> Profile:
        from whydrift.monitoring.gate.profiling import profile

        return profile(model, **self.arguments(model, label))

    def arguments(self, model: "Model", label: str) -> dict[str, Any]:
        """What `profile` takes, besides the model."""
        snapshot, segments = self.snapshot, list(self.snapshot.roles.segments)
        return {
            "X": self.inputs(model, label, snapshot.frame),
            "y": snapshot.y,
            "settings": self.settings,
            "segments": snapshot.frame[segments] if segments else None,
            "weights": snapshot.weights,
        }

    def inputs(self, model: "Model", label: str, rows: pd.DataFrame) -> pd.DataFrame:
        """The columns to offer a model, out of the snapshot's rows or fresh ones like them."""
        roles = self.snapshot.roles
        if model.features is None:
            return rows[list(roles.features)]
        if roles.target in model.features:
            raise ModelError(
                f"{label} takes the target {roles.target!r} as an input. Train it without."
            )
        offered = {*roles.columns, *map(model.adapter.spelled, roles.columns)}
        if lacking := [name for name in model.features if name not in offered]:
            raise ModelError(
                f"{label} needs {listing(lacking)}, which the snapshot lacks. Run `whydrift "
                "freeze` again, with --keep for each such column."
            )
        return rows.drop(columns=roles.target, errors="ignore")
