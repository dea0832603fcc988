"""Everything a command works with, each part opened when first asked for."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from whydrift.monitoring.config import Config, read_config

if TYPE_CHECKING:
    from whydrift.monitoring.profile_store import ProfileStore
    from whydrift.monitoring.record import Record
    from whydrift.monitoring.registry import Registry
    from whydrift.monitoring.registry.runs import Runs
    from whydrift.monitoring.snapshots import SnapshotStore


class Workspace:
    """The record, registry and stores that a `Config` names; by default the environment's."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or read_config()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @cached_property
    def record(self) -> "Record":
        from whydrift.monitoring.record import open_record

        if not self.config.database_url:
            self.config.home.mkdir(parents=True, exist_ok=True)
        record = open_record(self.config.record_url, self.config.actor)
        self._opened.callback(record.close)
        return record

    @cached_property
    def registry(self) -> "Registry":
        from whydrift.monitoring.registry import Registry

        if not self.config.database_url and (self.config.home / "whydrift.db").exists():
            self.record  # noqa: B018 - a later release's home is refused before it is touched
        return Registry(self.config)

    @cached_property
    def snapshots(self) -> "SnapshotStore":
        from whydrift.monitoring.snapshots import SnapshotStore

        return SnapshotStore(f"{self.config.storage}/snapshots")

    @cached_property
    def profiles(self) -> "ProfileStore":
        from whydrift.monitoring.profile_store import ProfileStore

        return ProfileStore(self.config.storage)

    @cached_property
    def runs(self) -> "Runs":
        from whydrift.monitoring.registry.runs import Runs

        return Runs(self.registry.connection)
