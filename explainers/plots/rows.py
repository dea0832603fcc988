"""What the plots of single rows' explanations share: a line for each feature, under a heading."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..arrays import Floats, Ints
from ..errors import InputError
from ..tables import listing
from . import style

WIDTH, TOP, LINE, BOTTOM = 7.2, 0.62, 0.26, 0.34
LABEL_WIDTH = 2.9
RAISES, LOWERS = style.SERIES[1].colour, style.SERIES[0].colour


def chosen_row(explained: Ints, asked: int | None) -> int:
    """Where a position in X is among the explained rows; by default the first."""
    if asked is None:
        return 0
    if asked not in explained:
        raise InputError(f"Row {asked!r} was not explained. Choose {listing(explained[:1000])}.")
    return int(np.argmax(explained == asked))


def scale_words(scale: str, output: str) -> str:
    """Such as "probability of class 1"."""
    if output == "value":
        return "prediction" if scale == "value" else scale
    return output if output.startswith("value ") else f"{scale} of class {style.label(output, 1.4)}"


def value_words(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "is missing"
    return f"= {style.number(float(value), 4) if isinstance(value, float | np.floating) else value}"


def described(feature: str, condition: str) -> str:
    """A name and what holds of it, each cut short by itself so that neither hides the other."""
    condition = style.label(condition, LABEL_WIDTH * 0.55)
    return f"{style.label(feature, LABEL_WIDTH - style.text_width(condition))} {condition}"


def largest_first(sizes: Floats, most: int) -> tuple[Ints, Ints]:
    """The positions that get a line each, and the rest. A single one left over gets its own."""
    order = np.argsort(-sizes, kind="stable")
    shown = len(order) if len(order) <= most + 1 else most
    return order[:shown], order[shown:]


def lined_figure(
    title: str, subtitle: str, labels: Sequence[str], *, right: float = 0.3, above: float = 0
) -> tuple[Figure, Axes]:
    """A figure with axes as high as the labels need, and ``above`` inches spared for a key."""
    left, height = max(map(style.text_width, labels)) + 0.25, LINE * (len(labels) + 0.2)
    figure = style.new_figure(WIDTH, TOP + above + height + BOTTOM)
    style.write(figure, 0.12, 0.26, title, size=style.TITLE, bold=True)
    style.write(figure, 0.12, 0.46, subtitle, size=style.SMALL, colour=style.MUTED)
    return figure, style.new_axes(figure, left, TOP + above, WIDTH - left - right, height)


def label_lines(axes: Axes, labels: Sequence[str], drawn: Floats, margin: float = 0.05) -> None:
    """Put the first label on top, and make room for the numbers ``drawn``."""
    low, high = float(np.min(drawn)), float(np.max(drawn))
    room = margin * (high - low) if high - low > 1e-12 * max(abs(low), abs(high)) else 1.0
    style.set_ticks(axes, "y", range(len(labels)), labels, size=style.BODY, colour=style.INK)
    style.set_ticks(axes, "x", style.round_ticks(low - room, high + room, 6), grid=True)
    axes.set(xlim=(low - room, high + room), ylim=(len(labels) - 0.4, -0.6))


def write_beside(axes: Axes, texts: Sequence[str], colour: str = style.INK) -> None:
    """A column of text at the right of the lines."""
    for line, text in enumerate(texts):
        axes.annotate(
            text, (1, line), (6, 0), axes.get_yaxis_transform(), "offset points", va="center",
            annotation_clip=False, **style.lettering(text, style.SMALL, colour),
        )  # fmt: skip
