"""Audit reports and the overview page, made from the stored record without loading a model."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.reports.overview import write_overview as write_overview
    from whydrift.monitoring.reports.writing import Written as Written
    from whydrift.monitoring.reports.writing import latest_entry as latest_entry
    from whydrift.monitoring.reports.writing import write_report as write_report

_MODULES = {
    "Written": "writing",
    "latest_entry": "writing",
    "write_overview": "overview",
    "write_report": "writing",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
