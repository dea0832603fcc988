"""The record: append-only, hash-chained SQL tables of all that was checked and decided."""

from whydrift.monitoring.record.chain import HEAD_TAG, ORIGIN_TAG, Head
from whydrift.monitoring.record.decisions import Approval, Pin, StoredWaiver
from whydrift.monitoring.record.errors import RecordError
from whydrift.monitoring.record.outbox import Alert
from whydrift.monitoring.record.pinning import PinnedPolicy
from whydrift.monitoring.record.snapshots import StoredCalibration, StoredSnapshot
from whydrift.monitoring.record.store import Record, open_record
from whydrift.monitoring.record.thresholds import Threshold
from whydrift.monitoring.record.timeline import StoredVerdict
from whydrift.monitoring.record.verdicts import Evidence, FullVerdict, Recorded, Subject

__all__ = [
    "HEAD_TAG",
    "ORIGIN_TAG",
    "Alert",
    "Approval",
    "Evidence",
    "FullVerdict",
    "Head",
    "Pin",
    "PinnedPolicy",
    "Record",
    "RecordError",
    "Recorded",
    "StoredCalibration",
    "StoredSnapshot",
    "StoredVerdict",
    "StoredWaiver",
    "Subject",
    "Threshold",
    "open_record",
]
