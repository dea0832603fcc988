"""The pages in Chromium."""

import io
import subprocess

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.reported import MARKUP
from whydrift.monitoring.reports import write_overview

PHONE = {"width": 360, "height": 740}
# What sticks out of the window, or out of its own cell.
OVERFLOWING = """[document.documentElement, ...document.querySelectorAll('td, dd, h1, p, pre')]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program("chromium"))
        yield opened
        opened.close()


@pytest.fixture
def page(browser):
    """A page that must ask for nothing but what is opened, and must not complain."""
    context = browser.new_context(offline=True)
    page, trouble = context.new_page(), []

    def requested(request):
        opened = request.is_navigation_request() and request.url.startswith("file:")
        if not opened and not request.url.startswith("data:"):
            trouble.append(request.url)

    page.on("request", requested)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def overview(shelf):
    return write_overview(shelf.workspace, shelf.folder / "all #1" / "all 100%.html", versions=1)


@pytest.mark.parametrize("case", ["fail", "error", "fresh", "markup", "overview"])
def test_a_page_is_whole_and_fits_a_desk_a_tablet_and_a_phone(shelf, overview, page, case):
    page.goto((overview.path if case == "overview" else shelf.report(case, "html")).as_uri())
    for width in (1280, 945, 768, PHONE["width"]):
        page.set_viewport_size(PHONE | {"width": width})
        assert page.evaluate(OVERFLOWING) == [], width
    page.reload()
    # A drawing is 96 pixels to the inch, and its small print is 8 points.
    scales = page.evaluate(
        "[...document.images].map(i => i.naturalWidth && i.clientWidth / i.naturalWidth)"
    )
    assert min(scales) > 0.9


def test_the_contents_lead_to_every_section(shelf, page):
    page.goto(shelf.report("fail", "html").as_uri())
    links = page.locator("nav a").all()
    assert len(links) == 13
    for link in links:
        link.click()
        assert page.locator(":target h2").text_content() == link.text_content()


def test_the_overview_leads_to_each_model_and_report(overview, page):
    page.goto(overview.path.as_uri())
    links = page.evaluate("[...document.links].map(a => [a.textContent, a.href])")
    reached = set()
    for text, target in dict.fromkeys(map(tuple, links)):
        page.goto(target)
        if "#" in target:
            assert page.locator(":target h2").text_content() == text
        else:
            assert text.lower() in page.locator("h1").text_content()
            reached.add(page.url)
    assert reached == {path.as_uri() for path in overview.reports}
    assert len(reached) == 4


def test_markup_stays_text_and_korean_has_its_glyphs(shelf, page):
    page.goto(shelf.report("markup", "html").as_uri())
    assert set(MARKUP) <= set(page.locator("td").all_text_contents())
    assert page.locator("script, [onerror], img:not([src^='data:'])").count() == 0
    assert "\u202e" not in page.content()
    widths = page.evaluate(
        """async () => {
            await document.fonts.load('100px "Embedded CJK"', '월');
            const pen = document.createElement('canvas').getContext('2d');
            pen.font = '100px "Embedded CJK"';
            return [...'월소득대출'].map(letter => Math.round(pen.measureText(letter).width));
        }"""
    )
    assert widths == [92] * 5  # the width of Hangul in that font, and not of a missing glyph


def test_on_paper_the_summary_is_the_first_page(shelf, page, program):
    page.goto(shelf.report("fail", "html").as_uri())
    command = [program("pdftotext"), "-layout", "-", "-"]
    printed = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    first, second, *_ = printed.stdout.decode().split("\f")
    assert "Version 3 is blocked" in first
    assert "compliance" in first
    assert "The verdict" in second


def test_without_colour_every_status_is_a_word_and_dark_enough(overview, page):
    page.goto(overview.path.as_uri())
    statuses = page.locator("span.status")
    words = dict(
        statuses.evaluate_all("all => all.map(e => [e.classList[1], e.textContent.slice(2)])")
    )
    assert {"pass", "fail", "error", "baseline", "override"} <= words.keys()
    assert len(set(words.values())) == len(words)
    for status in words:
        grey = Image.open(io.BytesIO(page.locator(f"span.{status}").first.screenshot())).convert(
            "L"
        )
        assert grey.getextrema()[0] < 118  # a contrast of 4.5 with white
