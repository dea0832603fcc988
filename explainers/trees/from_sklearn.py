"""Read scikit-learn's trees, forests, gradient boosting and histogram boosting.

All go left at or below a threshold. Histogram boosting compares in float64, and the others round
their input to float32 first.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, tree
from sklearn.base import is_classifier

from ..arrays import Array, Floats
from ..models.additive import Link, sigmoid, softmax
from ..tables import column_arrays
from .form import (
    TreeEnsemble,
    codes_in_bitsets,
    column_reader,
    level_codes,
    root_positions,
    single_precision_reader,
)

TREES = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
FORESTS = (
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
)
BOOSTERS = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM_BOOSTERS = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
)


def read_sklearn(model: Any) -> TreeEnsemble | None:
    """None for an ensemble that is not a plain sum of trees."""
    if isinstance(model, TREES + FORESTS):
        return _read_forest(model)
    if isinstance(model, BOOSTERS) and model.init in (None, "zero"):
        return _read_boosting(model)
    if isinstance(model, HISTOGRAM_BOOSTERS):
        return _read_histogram_boosting(model)
    return None


def _read_forest(model: Any) -> TreeEnsemble:
    members = [model] if isinstance(model, TREES) else model.estimators_
    form = _read_trees(members)
    if is_classifier(model) and model.n_classes_ == 2:
        form = replace(form, value=form.value[:, 1:], intercept=np.zeros(1))
    return replace(form, divisor=len(members))


def _read_boosting(model: Any) -> TreeEnsemble:
    form = _read_trees(model.estimators_.ravel())
    return replace(
        form,
        value=form.value * model.learning_rate,
        outputs=np.arange(len(form.roots)) % model.estimators_.shape[1],
        intercept=model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0],
        link=_link(model),
    )


def _read_trees(members: Any) -> TreeEnsemble:
    trees = [member.tree_ for member in members]
    sizes = np.array([each.node_count for each in trees])
    roots = root_positions(sizes)
    offsets = np.repeat(roots, sizes)

    def joined(name: str, dtype: Any = np.float64) -> Array:
        return np.concatenate(
            [getattr(each, name) for each in trees], dtype=dtype, casting="unsafe"
        )

    value = joined("value").reshape(len(offsets), -1)
    return TreeEnsemble(
        encoder=single_precision_reader,
        intercept=np.zeros(value.shape[1]),
        roots=roots,
        outputs=np.zeros(len(trees), np.int32),
        column=np.maximum(joined("feature", np.int32), -1),
        threshold=joined("threshold"),
        missing_left=joined("missing_go_to_left", bool),
        left=joined("children_left", np.int32) + offsets,
        right=joined("children_right", np.int32) + offsets,
        value=value,
        cover=joined("weighted_n_node_samples"),
    )


def _read_histogram_boosting(model: Any) -> TreeEnsemble:
    trees = [each for round_ in model._predictors for each in round_]
    sizes = np.array([len(each.nodes) for each in trees])
    roots = root_positions(sizes)
    offsets = np.repeat(roots, sizes)
    nodes = np.frombuffer(b"".join(each.nodes.tobytes() for each in trees), trees[0].nodes.dtype)
    on_categories = np.flatnonzero((nodes["is_categorical"] > 0) & (nodes["is_leaf"] == 0))
    bitsets = [each.raw_left_cat_bitsets for each in trees]
    first_bitset = np.repeat(root_positions([len(each) for each in bitsets]), sizes)
    words = np.concatenate(bitsets)[(first_bitset + nodes["bitset_idx"])[on_categories]]
    sets = codes_in_bitsets(words.ravel(), np.full(len(words), words.shape[1]))
    # The model's own encoder numbers the categories, and moves their columns to the front.
    original, levels = np.arange(model.n_features_in_), {}
    if model.is_categorical_ is not None:
        original = np.argsort(~model.is_categorical_, kind="stable")
        known = model._preprocessor.named_transformers_["encoder"].categories_
        levels = dict(zip(original.tolist(), known, strict=False))

    def encoder(data: Any) -> Callable[[int], Floats]:
        read = column_reader(data)
        if not levels:
            return read
        columns = column_arrays(data) if isinstance(data, pd.DataFrame) else data.T
        return lambda at: (
            level_codes(pd.Categorical(columns[at]), levels[at]) if at in levels else read(at)
        )

    return TreeEnsemble(
        encoder=encoder,
        intercept=np.ravel(model._baseline_prediction).astype(np.float64),
        link=_link(model),
        roots=roots,
        outputs=np.arange(len(trees)) % model.n_trees_per_iteration_,
        column=np.where(nodes["is_leaf"], -1, original[nodes["feature_idx"]]),
        threshold=np.array(nodes["num_threshold"]),
        missing_left=nodes["missing_go_to_left"].astype(bool),
        left=nodes["left"] + offsets,
        right=nodes["right"] + offsets,
        value=np.array(nodes["value"])[:, None],
        cover=nodes["count"].astype(np.float64),
        left_codes=dict(zip(on_categories.tolist(), sets, strict=True)),
    )


def _link(model: Any) -> Link:
    faster: dict[str, Link] = {"LogitLink": sigmoid, "MultinomialLogit": softmax}
    link = model._loss.link
    return faster.get(type(link).__name__, link.inverse)
