"""Which models can be purified."""

from typing import Any

from ..errors import ModelError
from ..predictors import bind
from ..predictors.black_box import BlackBox
from ..predictors.trees import TreePredictor
from .from_ebm import EbmSource, is_ebm
from .from_trees import TreeSource
from .source import Source


def read_source(model: Any, X: Any, positive: Any = None) -> Source:
    predictor = bind(model, X, positive=positive)
    if isinstance(predictor, TreePredictor):
        return TreeSource(predictor)
    if isinstance(predictor, BlackBox) and is_ebm(predictor.inputs.adapter.source):
        return EbmSource(predictor)
    raise ModelError(
        "Purification needs a tree ensemble or an explainable boosting machine, alone or after "
        f"steps that treat each column by itself. This model is read as: {predictor.path}. "
        "Use ale for its main effects and ale_2d for its interactions."
    )
