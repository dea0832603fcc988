"""The gate's figures, drawn from profiles and verdicts."""

from typing import TYPE_CHECKING

from whydrift.explainers._lazy import lazy_exports

if TYPE_CHECKING:
    from whydrift.monitoring.plots.curves import curves_figure as curves_figure
    from whydrift.monitoring.plots.importance import importance_figure as importance_figure
    from whydrift.monitoring.plots.trends import history_figure as history_figure
    from whydrift.monitoring.plots.trends import windows_figure as windows_figure

__getattr__ = lazy_exports(
    __name__,
    {
        "curves_figure": "curves",
        "history_figure": "trends",
        "importance_figure": "importance",
        "windows_figure": "trends",
    },
)
