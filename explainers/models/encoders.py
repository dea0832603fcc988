"""What the encoders and boosters inside a scikit-learn model know of the user's columns."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from ..arrays import Bools, Ints
from .steps import flattened, selected, sklearn_name, traced

#: These give their whole input to each of their ``estimators_``.
COMMITTEES = ("MultiOutput", "OneVsOne", "OneVsRest", "Stacking", "Voting")


def readers(model: Any, owners: Ints, untouched: Bools) -> Iterator[tuple[Any, Ints, Bools]]:
    """Each part whose columns can be traced to the user's, with their owners.

    The flags say which columns hold the user's own values, with at most the gaps filled in.
    """
    for step in flattened(model):
        parts = _parts(step, np.arange(len(owners)))
        for part, given in parts:
            yield from readers(part, owners[given], untouched[given])
        if not parts:
            yield step, owners, untouched
        if (sources := traced([step], np.arange(len(owners)))) is None:
            return
        owners, untouched = owners[sources], _still_untouched(step, untouched)


def known_values(reader: Any) -> list[tuple[Any, ...]]:
    """For each of its columns, the values that an encoder or an imputer knows by name."""
    name = sklearn_name(reader)
    if name == "SimpleImputer":
        return [(None if reader.missing_values is None else np.nan,)] * int(reader.n_features_in_)
    return [tuple(known.tolist()) for known in getattr(reader, "categories_", ()) if name]


def _still_untouched(step: Any, untouched: Bools) -> Bools:
    name, positions = sklearn_name(step), np.arange(len(untouched))
    if name == "ColumnTransformer":
        flags = [untouched[:0]]
        for part, given in _parts(step, positions):
            flags.append(
                reduce(
                    lambda old, leaf: _still_untouched(leaf, old), flattened(part), untouched[given]
                )
            )
        return np.concatenate(flags)
    kept: Bools = untouched[np.asarray(traced([step], positions))]
    if name == "SimpleImputer":
        indicators = len(step.indicator_.features_) if step.add_indicator else 0
        kept[len(kept) - indicators :] = False
        return kept
    return kept if name == "FunctionTransformer" and step.func is None else np.zeros_like(kept)


def _parts(step: Any, positions: Ints) -> list[tuple[Any, Ints]]:
    """The estimators inside one, each with the positions of the columns that it gets."""
    name = sklearn_name(step)
    if name == "ColumnTransformer":
        parts = [(part, selected(step, columns)) for _, part, columns in step.transformers_]
        return [(part, given) for part, given in parts if len(given) and part != "drop"]
    members = []
    if name == "FeatureUnion":
        members = [part for _, part in step.transformer_list]
    elif name == "CalibratedClassifierCV":
        members = [step.calibrated_classifiers_[0].estimator]
    elif name == "TransformedTargetRegressor":
        members = [step.regressor_]
    elif name.startswith(COMMITTEES):
        members = step.estimators_
    elif name.startswith("HistGradientBoosting"):
        return [(step._preprocessor, positions)] if step.is_categorical_ is not None else []
    return [(member, positions) for member in members]
