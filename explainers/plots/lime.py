"""One row's LIME weights, with how they move across resamples and kernel widths."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from . import rows, style
from .heat import chosen_output

if TYPE_CHECKING:
    from ..surrogate.result import Lime

#: A sign that fewer of the resamples share is marked.
STABLE = 0.95
_KEY = "Lines: two standard deviations over resamples. Circles: half and twice the kernel width."


def weights(result: "Lime", row: int | None, output: object) -> Figure:
    at = rows.chosen_row(result.rows, row)
    chosen = chosen_output(result.outputs, output, result.predictions[at])
    order = np.argsort(-np.abs(result.weights[at, :, chosen]), kind="stable")
    order = order[result.selected[at, order, chosen]]
    shown = (at, order, chosen)
    weight, margin, others = (
        result.weights[shown],
        2 * result.std[shown],
        result.weights_by_width[shown],
    )

    labels = [rows.described(result.features[j], result.conditions[at, j]) for j in order]
    own, local = style.numbers(
        [result.predictions[at, chosen], result.local_predictions[at, chosen]]
    )
    words = rows.scale_words(result.scale, result.outputs[chosen])
    fit = f"{words}: {own}; the local model gives {local}, with R² {result.r2[at, chosen]:.2f}"
    title = f"LIME weights of row {result.rows[at]}"
    figure, axes = rows.lined_figure(title, fit, labels, right=0.8, above=0.17)
    style.write(figure, 0.12, rows.TOP, _KEY, size=style.SMALL, colour=style.MUTED)
    lines = np.arange(len(order))
    axes.barh(lines, weight, 0.62, color=np.where(weight > 0, rows.RAISES, rows.LOWERS).tolist())
    axes.hlines(lines, weight - margin, weight + margin, color=style.INK, linewidth=1)
    for side, other in zip((-0.17, 0.17), others.T, strict=True):
        axes.plot(other, lines + side, "o", color=style.INK, mfc="white", mew=0.7, markersize=3.2)
    axes.axvline(0, color=style.RULE, linewidth=0.8, zorder=0.8)
    rows.label_lines(axes, labels, np.r_[0, weight - margin, weight + margin, others.ravel()])
    unstable = result.sign_stability[shown] < STABLE
    rows.write_beside(axes, ["unstable" if flag else "" for flag in unstable], style.CAUTION)
    return figure
