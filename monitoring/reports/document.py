"""A document as plain data. All wording is settled here, and the templates only lay it out.

No string is markup, so nothing that a user wrote can become any.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Literal

#: Each status has a sign and a word, so that none depends on colour.
STATUSES = {
    "pass": ("✓", "Pass"),
    "warn": ("▲", "Warning"),
    "fail": ("✖", "Fail"),
    "error": ("?", "Not evaluated"),
    "skipped": ("○", "Skipped"),
    "baseline": ("■", "Baseline"),
    "waived": ("◆", "Waived"),
    "lapsed": ("✖", "Lapsed"),
    "approved": ("✓", "Approved"),
    "override": ("⚑", "Override"),
    "damaged": ("✖", "Damaged"),
    "note": ("●", "Note"),
}

ColumnKind = Literal["text", "prose", "name", "number", "status"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    muted: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    code: bool = False


@dataclass(frozen=True)
class Facts:
    items: Sequence[Fact]


@dataclass(frozen=True)
class Link:
    """A table's cell that leads to another file, or to a section."""

    text: str
    target: str


@dataclass(frozen=True)
class Column:
    """``prose`` takes the room that is left; a ``status`` cell holds a key of `STATUSES`."""

    title: str
    kind: ColumnKind = "text"


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[str | Link]]


@dataclass(frozen=True)
class Picture:
    """An SVG drawing, its size in inches, and perhaps another drawn for narrow screens."""

    svg: str
    alt: str
    width: float
    height: float
    narrow: "Picture | None" = None


@dataclass(frozen=True)
class Figure:
    """Pictures in a grid, so many ``across`` the page, under their ``key``."""

    pictures: Sequence[Picture]
    caption: str
    across: int = 1
    key: Picture | None = None


@dataclass(frozen=True)
class Banner:
    status: str
    headline: str
    text: str


@dataclass(frozen=True)
class Notice:
    status: str
    text: str
    detail: str = ""


Block = Heading | Text | Bullets | Command | Facts | Table | Figure | Banner | Notice


@dataclass(frozen=True)
class Section:
    id: str
    number: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """The first section is the front page. ``head`` is the record's when this was made."""

    kind: str
    title: str
    subtitle: str
    made: str
    head: str
    sections: Sequence[Section]
    statuses: dict[str, tuple[str, str]] = field(default_factory=lambda: STATUSES)

    def to_dict(self, spell: Callable[[str], str] = str) -> dict[str, Any]:
        """Lists, dictionaries and scalars, with all text passed through ``spell``."""

        def plain(value: Any) -> Any:
            if isinstance(value, str):
                return spell(value)
            if isinstance(value, list | tuple):
                return [plain(item) for item in value]
            if not is_dataclass(value):
                return value
            parts = {
                name: part if name == "svg" else plain(part) for name, part in vars(value).items()
            }
            return {"type": type(value).__name__.lower(), **parts}

        return dict(plain(self))


def facts(*items: Fact | tuple[str, object] | None) -> Facts:
    """Labelled values. One that is not known says so."""
    return Facts(
        [
            item if isinstance(item, Fact) else Fact(item[0], _known(item[1]))
            for item in filter(None, items)
        ]
    )


def code(label: str, value: str | None) -> Fact:
    return Fact(label, _known(value), code=bool(value))


def table(columns: dict[str, ColumnKind], rows: Iterable[Sequence[str | Link]]) -> Table:
    """A table without the columns that are empty in every row."""
    cells = list(rows)
    kept = [at for at in range(len(columns)) if not cells or any(row[at] for row in cells)]
    named = [Column(*column) for column in columns.items()]
    return Table([named[at] for at in kept], [[row[at] for at in kept] for row in cells])


def _known(value: object) -> str:
    return "not recorded" if value in (None, "") else str(value)
