"""Snapshots, profiles, comparison and the record."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports
from whydrift.monitoring import telemetry

telemetry.switch_off()

if TYPE_CHECKING:
    from whydrift.monitoring.config import Config
    from whydrift.monitoring.gate import (
        Finding,
        Policy,
        Profile,
        Rule,
        Settings,
        Verdict,
        calibrate,
        compare,
        compare_windows,
        profile,
    )
    from whydrift.monitoring.workspace import Workspace

__all__ = [
    "Config",
    "Finding",
    "Policy",
    "Profile",
    "Rule",
    "Settings",
    "Verdict",
    "Workspace",
    "calibrate",
    "compare",
    "compare_windows",
    "profile",
]

__getattr__ = lazy_exports(
    __name__, dict.fromkeys(__all__, "gate") | {"Config": "config", "Workspace": "workspace"}
)
