"""Frozen validation tables: reading, validating, hashing and storing them."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.snapshots.files import write_atomically as write_atomically
    from whydrift.monitoring.snapshots.freezing import Frozen as Frozen
    from whydrift.monitoring.snapshots.freezing import freeze_table as freeze_table
    from whydrift.monitoring.snapshots.options import Column as Column
    from whydrift.monitoring.snapshots.options import ReadOptions as ReadOptions
    from whydrift.monitoring.snapshots.reader import read_table as read_table
    from whydrift.monitoring.snapshots.registered import freeze_model as freeze_model
    from whydrift.monitoring.snapshots.snapshot import Roles as Roles
    from whydrift.monitoring.snapshots.snapshot import Snapshot as Snapshot
    from whydrift.monitoring.snapshots.snapshot import SnapshotError as SnapshotError
    from whydrift.monitoring.snapshots.snapshot import read_window as read_window
    from whydrift.monitoring.snapshots.snapshot import table_hash as table_hash
    from whydrift.monitoring.snapshots.store import SnapshotStore as SnapshotStore

__getattr__ = lazy_exports(
    __name__,
    {
        "Column": "options",
        "Frozen": "freezing",
        "ReadOptions": "options",
        "Roles": "snapshot",
        "Snapshot": "snapshot",
        "SnapshotError": "snapshot",
        "SnapshotStore": "store",
        "freeze_model": "registered",
        "freeze_table": "freezing",
        "read_table": "reader",
        "read_window": "snapshot",
        "table_hash": "snapshot",
        "write_atomically": "files",
    },
)
