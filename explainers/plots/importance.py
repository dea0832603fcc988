"""Importances as bars with their intervals."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from . import marks, style

if TYPE_CHECKING:
    from ..importance.result import Importance

_WIDTH, _TOP, _ROW, _BOTTOM = 7.2, 0.62, 0.24, 0.32
_CHANGES = {
    "permute": "is shuffled",
    "conditional": "is shuffled among similar rows",
    "knockoff": "gives way to its knockoff",
}


def importance_figure(result: "Importance", *, most: int = 25) -> Figure:
    """Bars for the ``most`` important features, the largest on top."""
    series = marks.Series(result.mean, result.lower, result.upper)
    change = f"when a feature{' or group' * bool(result.groups)} {_CHANGES[result.method]}"
    measure = f"Loss of {result.metric} {change}"
    if result.metric.startswith("neg_"):
        measure = f"Rise of {result.metric.removeprefix('neg_')} {change}"
    if result.form == "ratio":  # a ratio of 1 means no effect, and bars start at zero
        series = marks.Series(*(100 * (np.array([result.mean, result.lower, result.upper]) - 1)))
        measure = f"Per cent more error ({result.metric.removeprefix('neg_')}) {change}"
    if np.isfinite(series.lower).any():
        measure += ", with 95% intervals"
    if result.probe is not None:
        measure += "; dashed: pure noise"
    order = np.argsort(-series.value, kind="stable")[:most]
    total = len(result.features)
    part = f" ({len(order)} of {total:,} features)" if len(order) < total else ""

    labels = style.labels((result.features[row] for row in order), 2.6)
    left, height = max(map(style.text_width, labels)) + 0.25, _ROW * (len(order) + 0.2)
    figure = style.new_figure(_WIDTH, _TOP + height + _BOTTOM)
    style.write(figure, 0.12, 0.26, f"Importance{part}", size=style.TITLE, bold=True)
    style.write(figure, 0.12, 0.46, measure, size=style.SMALL, colour=style.MUTED)
    axes = style.new_axes(figure, left, _TOP, _WIDTH - left - 0.3, height)
    marks.interval_bars(axes, labels, [series.take(order)])
    if result.probe is not None:
        noise = series.value[result.features.index(result.probe)]
        axes.axvline(noise, color=style.ALARM, linewidth=0.8, linestyle=style.BEFORE.dash)
    return figure
