"""What the commands print. Results go to standard output, everything else to standard error.

Nothing here reads markup, so a name such as ``[red]`` is shown as it is spelled.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import datetime
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

STATUS_STYLES = {
    "baseline": "bold blue",
    "pass": "bold green",
    "warn": "bold yellow",
    "fail": "bold red",
    "error": "bold magenta",
    "skipped": "dim",
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 120


@dataclass
class Reservation:
    """Standard output, kept for one JSON value."""

    stream: TextIO
    used: bool = False


_reservations: list[Reservation] = []


def text(value: object, style: str = "") -> Text:
    """Any value as text that cannot steer the terminal."""
    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        value = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    elif isinstance(value, datetime):
        value = f"{value:%Y-%m-%d %H:%M}"
    spelled = "-" if value is None else str(value)
    return Text(_CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], spelled), style)


def aligned(values: Sequence[float | None], digits: int = 3) -> list[str | None]:
    """Numbers with a common count of decimals, enough for so many digits of the largest."""
    known = [value if value is not None and math.isfinite(value) else None for value in values]
    largest = max((abs(value) for value in known if value), default=0.1)
    places = min(max(digits - 1 - math.floor(math.log10(largest)), 0), 10)
    return [None if v is None else f"{round(v, places) + 0.0:,.{places}f}" for v in known]


def aligned_alike(columns: Mapping[str, Sequence[float | None]]) -> dict[str, list[str | None]]:
    """Columns that are read against each other get the same decimals."""
    cells = iter(aligned([value for column in columns.values() for value in column]))
    return {label: [next(cells) for _ in column] for label, column in columns.items()}


def status(name: str) -> Text:
    return text(name, STATUS_STYLES.get(name, ""))


def table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[str] = ()
) -> Table:
    """A table of plain values, with the columns named in ``right`` aligned to the right."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        result.add_column(text(name), justify="right" if name in right else "left", overflow="fold")
    for row in rows:
        result.add_row(*map(text, row))
    return result


def facts(rows: Iterable[tuple[object, object]]) -> Table:
    """Labelled values, one to a line."""
    result = Table.grid(padding=(0, 2))
    result.add_column(style="dim", no_wrap=True)
    result.add_column(overflow="fold")
    for label, value in rows:
        result.add_row(text(label), text(value))
    return result


def show(*parts: RenderableType) -> None:
    """Print a result, each part on lines of its own."""
    _print(_console(sys.stdout), parts)


def note(message: str, style: str = "dim") -> None:
    """Tell the user something that is no part of the result."""
    _print(_console(sys.stderr), [text(message, style)])


def emit_json(value: object) -> None:
    """Print the one value of a ``--json`` command. Times become ISO 8601; NaN is refused."""
    document = json.dumps(value, indent=2, allow_nan=False, default=_as_json)
    print(document, file=_reservations[-1].stream if _reservations else sys.stdout, flush=True)
    if _reservations:
        _reservations[-1].used = True


@contextmanager
def reserve_stdout(stream: TextIO) -> Iterator[Reservation]:
    """Keep ``stream`` for `emit_json`, and send whatever else is printed to standard error."""
    _reservations.append(Reservation(stream))
    try:
        with redirect_stdout(sys.stderr):
            yield _reservations[-1]
    finally:
        _reservations.pop()


@contextmanager
def progress(description: str, steps: int | None = None) -> Iterator[Callable[[str], None]]:
    """Show a bar on a terminal. Call what this yields as each step begins, with its name."""
    console = _console(sys.stderr)
    if not console.is_terminal:
        yield lambda step: None
        return

    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), BarColumn(bar_width=20), TimeElapsedColumn(), label
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(text(description).plain, total=steps, completed=-1)
        yield lambda step: bar.update(task, description=text(step).plain, advance=1)


def _console(stream: TextIO) -> Console:
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _LOG_WIDTH)
    return console


def _print(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        # Lines are left whole, so that commands and paths in them can be copied.
        if isinstance(part, str | Text):
            console.print(text(part), soft_wrap=True)
        else:
            with console.capture() as drawn:
                console.print(part)
            # Rich pads every line to the table's width, which makes logs and narrow windows wrap.
            console.file.write(re.sub(r"(?m) +$", "", drawn.get()))


def _as_json(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")
