"""The gate's figures, and the style that all figures share."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from tests.support.reported import MARKUP
from whydrift.explainers.plots import fonts, marks, style
from whydrift.monitoring.plots import (
    curves,
    curves_figure,
    history_figure,
    importance_figure,
    windows_figure,
)
from whydrift.monitoring.plots.shifts import shift_figure
from whydrift.monitoring.reports.dossier import Dossier

# matplotlib warns of a character that it draws as a box.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def measured(shelf, case):
    d = Dossier(shelf.workspace, shelf.entries[case])
    return d.baseline, d.candidate, d.verdict


def texts(figure):
    """What is written, once it is certain that all of it is inside and none overlaps."""
    FigureCanvasAgg(figure).draw()
    ticks = [t for a in figure.axes for t in (*a.get_xticklabels(), *a.get_yticklabels(), *a.texts)]
    shown = [text for text in (*figure.texts, *ticks) if isinstance(text, Text) and text.get_text()]
    boxes = [text.get_window_extent().padded(-1.5) for text in shown]
    for at, (text, box) in enumerate(zip(shown, boxes, strict=True)):
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
        assert not box.count_overlaps(boxes[:at]), text
    return [text.get_text() for text in shown]


def without(profile, feature):
    overall = profile.overall
    reliance = {name: each for name, each in overall.reliance.items() if name != feature}
    kept = {"ale": {name: each for name, each in overall.curves["ale"].items() if name != feature}}
    return replace(profile, overall=replace(overall, reliance=reliance, curves=kept))


def test_curves_are_the_profiles_own_with_the_cause_first(shelf):
    baseline, candidate, verdict = measured(shelf, "fail")
    figure = curves_figure(baseline, candidate, verdict)
    assert texts(figure)[:2] == ["income", "FAIL"]
    before, after = figure.axes[0].lines[:2]
    for line, profile in ((before, baseline), (after, candidate)):
        curve = profile.overall.curves["ale"]["income"]
        assert line.get_ydata() == pytest.approx(curve.effect[:, 0])
    assert before.get_linestyle() != after.get_linestyle()


def test_bars_are_as_long_as_the_importances(shelf):
    baseline, candidate, verdict = measured(shelf, "fail")
    (axes,) = importance_figure(baseline, candidate, verdict).axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    for bars, profile in zip(axes.collections[::2], (baseline, candidate), strict=True):
        means = profile.importance_frame().set_index("feature")["mean"]
        assert [bar.vertices[1, 0] for bar in bars.get_paths()] == pytest.approx(
            means[names].tolist()
        )


def test_many_classes_show_the_one_that_differs_most(shelf):
    baseline, candidate, _ = measured(shelf, "multiclass")
    panel = curves.overlay(baseline, candidate, "income")
    assert panel.output in (candidate.outputs[0], candidate.outputs[-1])  # the middle one is even
    assert f"class {panel.output}" in texts(curves.Easel().draw(panel))


def test_a_negligible_effect_is_not_magnified():
    effect = np.array([-1e-4, 1e-4])
    series = [marks.Series(effect, effect, effect)]
    panel = curves.Overlay("x", True, [0.0, 1.0], np.ones(2), series, "1", "", spread=0.2)
    assert np.ptp(curves.Easel().draw(panel).axes[0].get_ylim()) > 0.1


def test_awkward_names_are_drawn_literally_and_fit(shelf):
    profiles = measured(shelf, "markup")
    assert set(MARKUP) <= set(texts(importance_figure(*profiles)))
    assert set(MARKUP) <= set(texts(curves_figure(*profiles)))
    assert "FAIL" in texts(importance_figure(*profiles, width=3.6, titled=False))


def test_a_panel_keeps_no_trace_of_the_one_before(shelf):
    baseline, candidate, _ = measured(shelf, "markup")
    easel = curves.Easel(small=True)
    for name in candidate.features:
        panel = curves.overlay(baseline, candidate, name)
        reused, new = easel.draw(panel, "warn"), curves.Easel(small=True).draw(panel, "warn")
        assert style.to_png(reused) == style.to_png(new)
        assert "WARN" in texts(reused)


def test_a_feature_of_one_version_alone_is_marked(shelf):
    baseline, candidate, _ = measured(shelf, "pass")
    pair = without(baseline, "debt"), without(candidate, "age")
    assert {"ADDED", "DROPPED"} <= set(texts(importance_figure(*pair)))
    assert {"new", "no longer used"} <= set(texts(curves_figure(*pair)))


def test_shifts_are_drawn_beside_their_limits(shelf):
    verdict = measured(shelf, "fresh")[2]
    figure = shift_figure(verdict, most=2)
    worst = next(c for c in verdict.checks if (c.check, c.feature) == ("input_shift", "income"))
    assert "FAIL" in texts(figure)
    assert figure.axes[0].collections[0].get_paths()[0].vertices[1, 0] == worst.value
    assert figure.axes[0].lines[-1].get_xdata()[0] == worst.fail


@pytest.mark.parametrize("width", [3.6, 7.2])
def test_a_long_history_names_the_breach_and_counts_the_rest(width):
    grid = pd.MultiIndex.from_product([range(2, 60), [f"x{at}" for at in range(30)]])
    table = grid.to_frame(index=False, name=["version", "feature"])
    table = table.assign(distance=np.linspace(0, 0.1, len(table)), fail=0.2, status="pass")
    table.loc[7, ["distance", "status"]] = 0.3, "fail"
    assert {"x7", "25 more", "v59", "limit 0.2"} <= set(texts(history_figure(table, width=width)))
    assert "Nothing was measured." in texts(history_figure(table[:0], width=width))


def test_windows_are_labelled_by_date():
    starts = pd.date_range("2030-01-01", periods=40)
    table = pd.DataFrame({"start": starts, "value": np.linspace(0, 1, 40), "fail": 0.5})
    table = table.assign(check="input_shift", feature="소득", status="pass")
    assert {"2030-02-09", "소득"} <= set(texts(windows_figure(table)))


@pytest.mark.parametrize(
    "edges",
    [
        [3.0],
        [None],
        [0.0, 1.0, None],
        [0.0, 0.01, 1.0],
        [*range(10), 1e9, None],
        [-1e7, *range(10), 1e7],
        list(1.7e9 + np.arange(12)),
        list(np.arange(12) * 1e-9),
    ],
)
@pytest.mark.parametrize("small", [False, True])
def test_any_axis_is_legible(edges, small):
    effect = np.linspace(-1e-5, 2e-5, len(edges))
    series = [marks.Series(effect, effect, effect)]
    panel = curves.Overlay("x", True, edges, np.ones(len(edges)), series, "1", "")
    written = texts(curves.Easel(small=small).draw(panel))
    assert ("missing" in written) == (None in edges)


def test_equal_figures_give_equal_bytes_and_need_no_fonts(shelf):
    profiles = measured(shelf, "markup")
    first, second = (style.to_svg(importance_figure(*profiles)) for _ in range(2))
    assert first == second
    assert b"<text" not in first
    assert b"<img" not in first


def test_a_character_without_a_shape_is_spelled_out():
    assert fonts.printable("소득 é\u202e\0\U000f0000") == "소득 é<U+202E><U+0000><U+F0000>"


@given(st.text(st.sampled_from("Wil_소 \n$"), max_size=300), st.floats(0.5, 4))
def test_a_label_fits_and_keeps_both_ends(text, width):
    label, line = style.label(text, width), text.replace("\n", " ")
    assert style.text_width(label) <= width
    assert (label[:1], label[-1:]) == (line[:1], line[-1:])


@given(st.lists(st.floats(-1e18, 1e18), unique=True, max_size=5))
def test_different_ticks_never_read_alike(values):
    assert all(a != b for a, b in pairwise(style.numbers(sorted(values))))
