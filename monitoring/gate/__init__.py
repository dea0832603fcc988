"""The gate: profiles of models, and verdicts on them. It knows no SQL, MLflow or files."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.gate.calibration import calibrate as calibrate
    from whydrift.monitoring.gate.catalogue import CHECKS as CHECKS
    from whydrift.monitoring.gate.comparison import compare as compare
    from whydrift.monitoring.gate.comparison import inspect as inspect
    from whydrift.monitoring.gate.policy import Calibration as Calibration
    from whydrift.monitoring.gate.policy import Policy as Policy
    from whydrift.monitoring.gate.policy import Rule as Rule
    from whydrift.monitoring.gate.policy import Waiver as Waiver
    from whydrift.monitoring.gate.profiles import Profile as Profile
    from whydrift.monitoring.gate.profiling import profile as profile
    from whydrift.monitoring.gate.series import window_series as window_series
    from whydrift.monitoring.gate.settings import Settings as Settings
    from whydrift.monitoring.gate.verdict import CheckResult as CheckResult
    from whydrift.monitoring.gate.verdict import Finding as Finding
    from whydrift.monitoring.gate.verdict import Verdict as Verdict
    from whydrift.monitoring.gate.windows import compare_windows as compare_windows

_MODULES = {
    "CHECKS": "catalogue",
    "Calibration": "policy",
    "CheckResult": "verdict",
    "Finding": "verdict",
    "Policy": "policy",
    "Profile": "profiles",
    "Rule": "policy",
    "Settings": "settings",
    "Verdict": "verdict",
    "Waiver": "policy",
    "calibrate": "calibration",
    "compare": "comparison",
    "compare_windows": "windows",
    "inspect": "comparison",
    "profile": "profiling",
    "window_series": "series",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
