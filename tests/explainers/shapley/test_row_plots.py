"""The plots of Shapley values and of LIME."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from sklearn.tree import DecisionTreeClassifier

from tests.support.models import fitted
from whydrift.explainers import InputError, lime, shap_values


@pytest.fixture(scope="module")
def crowded():
    """200 features and 30 classes, all with long names."""
    names = [f"average monthly $balance$ of the primary account over {k} days" for k in range(200)]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 200)), columns=names)
    y = [f"a class with a rather long name, number {k % 30}" for k in range(150)]
    return DecisionTreeClassifier(max_depth=6, random_state=0).fit(X, y), X


@pytest.fixture(scope="module")
def binary():
    return fitted("xgboost binary")[:2]


def labels(figure):
    return [text.get_text() for text in figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize("kind", ["bars", "beeswarm", "waterfall", "lime"])
def test_crowded_results_keep_all_text_inside_and_apart(crowded, kind):
    result = lime(*crowded, [0], samples=500) if kind == "lime" else shap_values(*crowded)
    figure = result.plot() if kind == "lime" else result.plot(kind)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    boxes = [text.get_window_extent(canvas.get_renderer()) for text in texts]
    assert len(set(labels(figure))) == len(labels(figure)) >= 10
    for k, box in enumerate(boxes):
        assert figure.bbox.contains(*box.min), texts[k]
        assert figure.bbox.contains(*box.max), texts[k]
        assert not box.count_overlaps(boxes[:k]), texts[k]


def test_the_waterfall_leads_from_the_base_value_to_the_prediction(binary):
    result = shap_values(*binary, rows=[9, 4])
    figure = result.plot(row=4, most=3)
    bars = figure.axes[0].patches
    largest = np.abs(result.values[1]).argmax()
    assert labels(figure)[1].startswith(result.features[largest])
    assert labels(figure)[-2:] == ["4 other features", "Prediction"]
    assert bars[0].get_x() == pytest.approx(result.base_values[0])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(result.predictions[1, 0])


def test_bars_and_dots_show_the_values(binary):
    result = shap_values(*binary)
    widths = [bar.get_width() for bar in result.plot().axes[0].patches]
    assert widths == pytest.approx(sorted(result.mean_absolute[:, 0], reverse=True))
    dots = result.plot("beeswarm").axes[0].collections[0].get_offsets()
    np.testing.assert_array_equal(np.sort(dots[:, 0]), np.sort(result.values.ravel()))


def test_lime_s_bars_show_the_weights(binary):
    result = lime(*binary, [9, 4], top=4)
    widths = [bar.get_width() for bar in result.plot(row=4).axes[0].patches]
    assert widths == pytest.approx(sorted(result.weights[1, :, 0], key=abs, reverse=True)[:4])


@pytest.mark.parametrize("kind", ["bars", "beeswarm", "waterfall"])
def test_values_that_are_all_zero_can_be_drawn(kind):
    figure = shap_values(lambda rows: np.ones(len(rows)), np.ones((1, 2))).plot(kind)
    assert any(label.startswith("x1") for label in labels(figure))
    low, high = figure.axes[0].get_xlim()
    assert low < high


@pytest.mark.parametrize(
    ("options", "message"),
    [({"kind": "pie"}, "no plot"), ({"row": 1}, "not explained"), ({"output": "x"}, "no output")],
)
def test_a_wrong_choice_names_the_right_ones(binary, options, message):
    with pytest.raises(InputError, match=f"{message}.*Choose"):
        shap_values(*binary, rows=[9, 4]).plot(**options)
