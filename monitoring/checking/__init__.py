"""The steps of a check, as plain functions that the command line and the flows both run."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.checking.case import Outcome
    from whydrift.monitoring.checking.fresh import check_window
    from whydrift.monitoring.checking.replaying import replay
    from whydrift.monitoring.checking.sequence import check_version

__all__ = ["Outcome", "check_version", "check_window", "replay"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Outcome": "case",
        "check_version": "sequence",
        "check_window": "fresh",
        "replay": "replaying",
    },
)
