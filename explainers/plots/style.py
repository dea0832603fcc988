"""The look of every figure: colours, text, axes and files.

Layout is arithmetic in inches, because matplotlib's layout engines draw a figure twice.
"""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from whydrift.explainers.plots import fonts

INK = "#1c2430"
MUTED = "#5b6675"
RULE = "#c5ccd6"
FAINT = "#e8ebf0"
ALARM = "#b3261e"
CAUTION = "#8a5a00"
TITLE, BODY, SMALL = 11.0, 9.0, 8.0


@dataclass(frozen=True)
class Look:
    """How a series is drawn. Looks differ in dash, marker and fill, so colour is never needed."""

    colour: str
    dash: Any = "-"
    marker: str = "o"
    hollow: bool = False
    width: float = 1.6

    @property
    def fill(self) -> str:
        return "white" if self.hollow else self.colour


# Wider, so that it still shows where the other curve lies on top of it.
BEFORE = Look("#8791a0", (0, (1.8, 1.1)), "s", hollow=True, width=2.8)
AFTER = Look("#1558b0")
SERIES = (
    AFTER,
    Look("#c2570c", (0, (5, 2)), "s"),
    Look("#0b7a5b", (0, (1, 1.5)), "D"),
    Look("#8e3b9e", (0, (5, 1.5, 1, 1.5)), "v"),
    Look(INK, (0, (2.5, 2.5)), "P"),
)


def text_width(text: str, size: float = BODY) -> float:
    """In inches."""
    return sum(map(fonts.advance, text)) * size / 72


def label(value: object, width: float = math.inf, size: float = BODY) -> str:
    """Any value as one line no wider than ``width`` inches. Both ends are kept: names often
    differ only in their suffix."""
    text = fonts.printable(" ".join(str(value).split("\n")))
    keep = min(len(text), 200)
    short = text
    while keep > 2 and text_width(short, size) > width:
        keep -= 1
        tail = max(keep * 2 // 5, 1)
        short = f"{text[: keep - tail]}…{text[-tail:]}"
    return short


def labels(values: Iterable[object], width: float, size: float = BODY) -> list[str]:
    """A ``label`` for each value. Any that would look alike start from where they differ."""
    texts = [str(value) for value in values]
    short = [label(text, width, size) for text in texts]
    found = []
    for text, own in zip(texts, short, strict=True):
        twins = {other for other, its in zip(texts, short, strict=True) if its == own} - {text}
        shared = max((_shared_start(text, twin) for twin in twins), default=0)
        found.append(label(f"…{text[shared - 2 :]}", width, size) if shared > 2 else own)
    return found


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def lettering(text: str, size: float = BODY, colour: str = INK) -> dict[str, Any]:
    """Keywords with which matplotlib draws text literally, in fonts that have its characters."""
    return {
        "fontfamily": [fonts.FAMILY, *fonts.fallbacks(text).values()],
        "fontsize": size,
        "color": colour,
        "parse_math": False,
        "usetex": False,
    }


def number(value: float, digits: int = 3) -> str:
    """A number as short as an axis needs it: 0.25, 1,200, 52k, 1.5M."""
    size = abs(value)
    if 1e4 <= size < 1e15:
        power = int(math.log10(size) // 3)
        text = f"{value / 1000**power:.{max(digits, 3)}g}{' kMBT'[power]}"
    elif 1000 <= size < 1e4 and digits <= 4:
        text = f"{value:.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}"
    return text.replace("-", "\u2212")


def numbers(values: Sequence[float]) -> list[str]:
    """Labels with just enough digits to tell the values apart."""
    spelled = ([number(value, digits) for value in values] for digits in range(3, 18))
    return next(texts for texts in spelled if len(set(texts)) == len(set(values)))


def round_ticks(low: float, high: float, most: int = 4, whole: bool = False) -> list[float]:
    locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=whole)
    noise = 1e-9 * (high - low)
    return [
        0.0 if abs(tick) < noise else float(tick)
        for tick in locator.tick_values(low, high)
        if low - noise <= tick <= high + noise
    ]


def new_figure(width: float, height: float) -> Figure:
    # matplotlib documents the layout "none", but its type stubs lack it.
    return Figure(figsize=(width, height), facecolor="white", layout="none")  # type: ignore[arg-type]


def write(
    figure: Figure,
    left: float,
    top: float,
    value: object,
    *,
    width: float | None = None,
    size: float = BODY,
    colour: str = INK,
    align: Literal["left", "right", "center"] = "left",
    bold: bool = False,
) -> None:
    """Write one line, its baseline ``top`` inches below the figure's upper edge."""
    across, down = figure.get_size_inches()
    room = across - left - 0.1 if width is None else width
    text = label(value, room / 1.15 if bold else room, size)
    style = lettering(text, size, colour)
    # Fallback fonts have no bold face, and matplotlib would log a warning for each.
    weight = "bold" if bold and len(style["fontfamily"]) == 1 else "normal"
    figure.text(left / across, 1 - top / down, text, ha=align, fontweight=weight, **style)


def new_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Bare axes, placed in inches from the figure's upper left corner."""
    axes = figure.add_axes((0, 0, 1, 1), facecolor="none", autoscale_on=False)
    place(axes, left, top, width, height)
    for side in ("top", "right", "left"):
        axes.spines[side].set_visible(False)
    axes.spines["bottom"].set(color=RULE, linewidth=0.8)
    # Given positions, matplotlib need not measure every tick to place titles that we never use.
    axes.set_title("", y=1)
    axes.xaxis.set_label_coords(0.5, -0.2)
    axes.yaxis.set_label_coords(-0.2, 0.5)
    return axes


def place(axes: Axes, left: float, top: float, width: float, height: float) -> None:
    across, down = (side / axes.figure.dpi for side in axes.figure.bbox.size)
    axes.set_position((left / across, 1 - (top + height) / down, width / across, height / down))


def set_ticks(
    axes: Axes,
    side: Literal["x", "y"],
    positions: Sequence[float],
    labels: Sequence[str] | None = None,
    *,
    size: float = SMALL,
    colour: str = MUTED,
    grid: bool = False,
) -> None:
    """Label an axis; by default with the positions themselves. Make ``labels`` with `label`."""
    labels = numbers(positions) if labels is None else labels
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_tick_params(length=2.5 if side == "x" and not grid else 0, color=RULE, pad=3)
    axis.set_ticks(positions, labels, **lettering("".join(labels), size, colour))
    if grid:
        axes.set_axisbelow(True)
        axis.grid(True, color=FAINT, linewidth=0.7)


def write_key(
    figure: Figure, left: float, top: float, entries: Sequence[tuple[str, Look]], bars: bool = False
) -> None:
    """A legend in one line."""
    across, down = figure.get_size_inches()
    for index, (name, look) in enumerate(entries):
        # What the later entries do not need of their shares is this one's to use.
        share = (across - left) / (len(entries) - index)
        later = (text_width(label(other), SMALL) + 0.6 for other, _ in entries[index + 1 :])
        room = across - left - sum(min(share, needed) for needed in later) - 0.45
        level = 1 - (top - 0.04) / down
        sample = Line2D([left / across, (left + 0.3) / across], [level, level], color=look.colour)
        if bars:
            sample.set(data=([(left + 0.06) / across], [level]), marker="s", markersize=7)
            sample.set(markerfacecolor=look.fill)
        else:
            sample.set(linestyle=look.dash, linewidth=look.width)
        figure.add_artist(sample)
        left += 0.2 if bars else 0.38
        write(figure, left, top, name, width=room, size=SMALL)
        left += min(text_width(label(name), SMALL), room) + 0.22


def to_png(figure: Figure, dpi: int = 130) -> bytes:
    return _save(figure, format="png", dpi=dpi, pil_kwargs={"compress_level": 2})


def to_svg(figure: Figure) -> bytes:
    """With letters as outlines, so that it needs no fonts; equal figures give equal bytes."""
    metadata = dict.fromkeys(["Date", "Creator", "Type", "Format"])
    with matplotlib.rc_context({"svg.fonttype": "path", "svg.hashsalt": "whydrift"}):
        return _save(figure, format="svg", metadata=metadata)


def _save(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, facecolor="white", **options)
    return buffer.getvalue()
