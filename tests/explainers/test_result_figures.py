"""The figures of importance and effects draw the results' own numbers, and stay readable."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from whydrift.explainers import InputError, ale, partial_dependence, permutation_importance
from whydrift.explainers.plots.effects import dependence_figure, effects_figure, spread
from whydrift.explainers.plots.importance import importance_figure

LONG = "a_name_that_goes_on_for_far_longer_than_any_axis_has_room_for_"


@pytest.fixture(scope="module")
def wide():
    """Two hundred long names, the last of which matters most."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 200))).add_prefix(LONG)
    return X, lambda rows: rows.to_numpy() @ 0.7 ** np.arange(200)[::-1]


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "x": pd.Series(random.normal(size=400)).mask(random.random(400) < 0.1),
            "town $1$": random.choice([f"{LONG}{number}" for number in range(30)], 400),
            "day": pd.date_range("2020-01-01", periods=400),
            "flag": random.random(400) < 0.5,
            "constant": 1.0,
        }
    )


def warm(rows):
    return 300 + rows["x"].fillna(0) * (1 + rows["flag"]) + rows["town $1$"].str[-1].astype(int) / 9


def twelve_classes(rows):
    odds = np.exp(-np.square(warm(rows).to_numpy()[:, None] - np.linspace(296, 305, 12)))
    return odds / odds.sum(axis=1, keepdims=True)


def assert_readable(figure):
    """No text leaves the figure or covers another."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    ticks = [t for axes in figure.axes for t in axes.get_xticklabels() + axes.get_yticklabels()]
    boxes = [(t.get_text(), t.get_window_extent(renderer)) for t in figure.texts + ticks]
    for text, box in boxes:
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
    for (one, first), (other, second) in combinations(boxes, 2):
        assert not first.padded(-1).overlaps(second.padded(-1)), (one, other)


@pytest.mark.parametrize("form", ["difference", "ratio"])
def test_bars_are_the_largest_importances_and_start_at_no_effect(wide, form):
    X, model = wide
    result = permutation_importance(model, X, model(X) + X.iloc[:, 0], repeats=2, form=form)
    figure = importance_figure(result)
    (axes,) = figure.axes
    lengths = [path.vertices[1, 0] for path in axes.collections[0].get_paths()]
    means = np.sort(result.mean)[::-1][:25]
    assert lengths == pytest.approx(100 * (means - 1) if form == "ratio" else means)
    assert axes.get_yticklabels()[0].get_text().endswith("_199")
    assert "25 of 200 features" in figure.texts[0].get_text()
    assert_readable(figure)


def test_the_strongest_of_many_curves_are_drawn(wide):
    X, model = wide
    result = ale(model, X)
    figure = effects_figure(result)
    assert len(figure.axes) == 12
    strongest = result[f"{LONG}199"]
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(strongest.effect[:, 0])
    assert spread(strongest)[0] == pytest.approx(X.iloc[:, -1].std(), rel=0.15)
    assert_readable(figure)


def test_every_kind_of_feature_and_many_classes_stay_readable(mixed):
    result = ale(twelve_classes, mixed)
    figure = effects_figure(result)
    assert "5 of 12 classes" in figure.texts[0].get_text()
    assert_readable(figure)

    (axes,) = effects_figure(result, "x", outputs=3).axes
    assert axes.lines[0].get_ydata() == pytest.approx(result["x"].effect[:-1, 3])
    with pytest.raises(InputError, match="outputs among"):
        effects_figure(result, outputs="none such")


def test_dependence_shows_the_extreme_rows_and_is_not_squeezed_by_zero(mixed):
    result = partial_dependence(warm, mixed, ice=True)
    assert_readable(dependence_figure(result))
    low, high = dependence_figure(result, ["x"]).axes[0].get_ylim()
    rows = result.ice["x"]
    assert 280 < low < rows[rows.mean(axis=(1, 2)).argmin()].min()
    assert high > rows[rows.mean(axis=(1, 2)).argmax()].max()


def test_long_names_that_differ_only_in_the_middle_stay_apart():
    names = [
        f"customer_account_mean_balance_over_the_last_{days}_days_before_the_application_was_filed"
        for days in (30, 90, 365)
    ]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=names)
    result = permutation_importance(lambda rows: rows @ [3, 2, 1], table, table @ [3, 2, 1])
    shown = [text.get_text() for text in result.plot().axes[0].get_yticklabels()]
    assert [text.split("_")[1] for text in shown] == ["30", "90", "365"]
