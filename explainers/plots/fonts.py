"""Fonts for text in any script. A character that no font has is spelled out, never dropped."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FaceFlags, FT2Font

FAMILY = "DejaVu Sans"
FILES = tuple(
    Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{face}.ttf") for face in ("", "-Bold", "Mono")
)
_CJK = ("noto-cjk-sans-jp-regular", "noto_cjk_sans_jp_regular/NotoSansCJKjp-Regular.otf")
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """The text, with ``<U+0E01>`` in place of a character that would be drawn as nothing."""
    text = visible(text)
    if text.isascii():
        return text
    return "".join(each if each == "\n" or _font_for(each) else _spelled(each) for each in text)


def visible(text: str) -> str:
    """The text with its control characters spelled out: some would reorder what is around them."""
    if text.isascii() and text.isprintable():
        return text
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\t", " "))
    return "".join(_spelled(each) if each != "\n" and _is_control(each) else each for each in text)


def east_asian(characters: Iterable[str]) -> str:
    """Those of the characters that come from the bundled Chinese, Japanese and Korean font."""
    rare = sorted(each for each in set(characters) if not _has(FILES[0], each))
    return "".join(each for each in rare if not _is_control(each) and _has(east_asian_file(), each))


@cache
def east_asian_file() -> Path:
    return Path(str(distribution(_CJK[0]).locate_file(_CJK[1])))


def fallbacks(text: str) -> dict[Path, str]:
    """The font files that the text needs besides the main one, each with its family."""
    needed = {_font_for(character) for character in set(text)} - {None, FILES[0]}
    return {path: _register(path) for path in sorted(filter(None, needed))}


@cache
def advance(character: str) -> float:
    """A character's width, as a multiple of the font's size."""
    font = _open(_font_for(character) or FILES[0])
    index = font.get_char_index(ord(character))
    if font is not _open(FILES[0]) or not index:
        return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.7
    font.set_size(100, 72)
    return float(font.load_glyph(index).linearHoriAdvance) / 65536 / 100


@cache
def _font_for(character: str) -> Path | None:
    if _is_control(character):
        return None
    return next((path for path in _candidates() if _has(path, character)), None)


def _is_control(character: str) -> bool:
    return unicodedata.category(character).startswith("C") and character not in _JOINERS


def _spelled(character: str) -> str:
    return f"<U+{ord(character):04X}>"


def _candidates() -> Iterator[Path]:
    yield FILES[0]
    yield east_asian_file()
    yield from _system_fonts()


@cache
def _system_fonts() -> list[Path]:
    """Plain sans-serif faces first."""
    paths = map(Path, font_manager.findSystemFonts())
    return sorted(paths, key=lambda p: ("Sans" not in p.name, "Regular" not in p.name, p))


def _has(path: Path, character: str) -> bool:
    try:
        return ord(character) in _coverage(path)
    except (OSError, RuntimeError):  # a system font that FreeType cannot read
        return False


@cache
def _coverage(path: Path) -> frozenset[int]:
    font = FT2Font(str(path))
    # A last-resort font claims every character, and draws a box for each.
    if FaceFlags.SCALABLE not in font.face_flags or "lastresort" in path.name.lower():
        return frozenset()
    return frozenset(font.get_charmap())


@cache
def _open(path: Path) -> FT2Font:
    return FT2Font(str(path))


@cache
def _register(path: Path) -> str:
    font_manager.fontManager.addfont(path)
    return _open(path).family_name
