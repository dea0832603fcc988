"""The PDF, read back by poppler."""

import re
import subprocess

import pytest

from tests.support.reported import MARKUP

A4_WIDTH, MARGIN = 595.3, 56.7  # points


@pytest.fixture(scope="module")
def read(shelf, program):
    def run(case, *options, tool="pdftotext"):
        command = [program(tool), *options, shelf.report(case, "pdf")]
        output = ["-"] if tool == "pdftotext" else []
        done = subprocess.run([*command, *output], capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout

    return run


@pytest.mark.parametrize("case", ["fail", "error", "fresh", "markup"])
def test_the_summary_is_one_page_and_no_word_leaves_the_margins(shelf, read, case):
    first, second, *_ = read(case, "-layout").split("\f")
    assert str(shelf.workspace.record.head()) in first
    assert second.lstrip().startswith("Contents")
    right_edges = map(float, re.findall(r'xMax="([\d.]+)"', read(case, "-bbox")))
    assert max(right_edges) < A4_WIDTH - MARGIN + 4  # punctuation may hang


def test_it_is_pdf_a_with_every_font_embedded(read):
    metadata = read("markup", "-meta", tool="pdfinfo")
    assert "<pdfaid:part>2<" in metadata
    assert "<pdfaid:conformance>U<" in metadata
    fonts = read("markup", tool="pdffonts").splitlines()[2:]
    assert any("CJK" in line for line in fonts)
    assert all(re.search(r"yes +yes +yes", line) for line in fonts)


def test_markup_stays_text_and_a_long_reason_is_whole(read):
    text = "".join(read("markup", "-raw").split())
    for name in MARKUP:
        assert text.count("".join(name.split())) > 40
    assert "<U+202E><U+0000>" in text
