"""A document as one HTML file that needs nothing else and runs no script."""

import base64
import io
from functools import cache

import jinja2

from whydrift.explainers.plots import fonts
from whydrift.monitoring.reports.document import Document


def to_html(document: Document, stamp: str = "") -> bytes:
    """``stamp`` goes in the page's head, where the overview finds it again."""
    characters: set[str] = set()

    def spell(text: str) -> str:
        characters.update(text)
        return fonts.visible(text)

    plain = document.to_dict(spell)
    page = _templates().get_template("page.html")
    return page.render(plain, stamp=stamp, font=_east_asian_font(characters)).encode()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("whydrift.monitoring.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # As an image, a drawing can neither run anything nor clash with another's ids.
    templates.filters["svg_url"] = lambda svg: _data_url("image/svg+xml", svg.encode())
    return templates


def _east_asian_font(characters: set[str]) -> str | None:
    """Just the glyphs that the page needs, for a reader whose machine lacks them."""
    needed = fonts.east_asian(characters)
    if not needed:
        return None
    from fontTools import subset

    options = subset.Options(flavor="woff", layout_features=[], hinting=False, name_IDs=["*"])
    options.drop_tables += ["GSUB", "GPOS", "BASE", "vhea", "vmtx", "VORG"]
    subsetter, buffer = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(text=needed)
    with subset.load_font(str(fonts.east_asian_file()), options) as font:
        subsetter.subset(font)
        subset.save_font(font, buffer, options)
    return _data_url("font/woff", buffer.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
