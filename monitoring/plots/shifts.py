"""How far each feature's shift in fresh data moves the predictions, beside its limit."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from whydrift.explainers.plots import marks, style
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.plots import focus

_ROW = 0.24


def shift_figure(
    verdict: Verdict, *, most: int = 12, width: float = focus.WIDTH, titled: bool = True
) -> Figure:
    """Bars for the ``most`` features that matter: breaches first, then the largest."""
    checks = [c for c in verdict.checks if c.check == "input_shift" and c.value is not None]
    checks.sort(key=lambda c: (c.status != "fail", c.status != "warn", -(c.value or 0)))
    shown = checks[:most]
    values = np.array([check.value for check in shown], dtype=float)
    limits = np.array([c.warn if c.fail is None else c.fail for c in shown], dtype=float)

    top, height = 0.45 if titled else 0.05, _ROW * (len(shown) + 0.2)
    figure = style.new_figure(width, top + height + 0.32)
    if titled:
        style.write(figure, 0.12, 0.26, "Shift of each feature", size=style.TITLE, bold=True)
    labels = style.labels((check.feature for check in shown), width / 3)
    left = max(map(style.text_width, labels), default=0) + 0.25
    axes = style.new_axes(figure, left, top, width - left - 0.65, height)
    nothing = np.full(len(shown), np.nan)
    reach = 1.08 * float(np.nanmax([1e-3, *values, *limits]))
    marks.interval_bars(axes, labels, [marks.Series(values, nothing, nothing)], span=(0, reach))
    stroke: dict[str, Any] = {
        "marker": "|",
        "markersize": 15,
        "markeredgewidth": 1.6,
        "linestyle": "",
    }
    axes.plot(limits, np.arange(len(shown)), color=style.INK, **stroke)
    for row, check in enumerate(shown):
        if check.status in focus.STATUS_COLOURS:
            focus.write_flag(figure, width - 0.6, top + _ROW * (row + 0.6) + 0.04, check.status)
    return figure
