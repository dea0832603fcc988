"""What the encoders and boosters inside a scikit-learn model know of the user's columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Ints
from .steps import flattened, selected, sklearn_name, traced

#: These give their whole input to each of their ``estimators_``.
COMMITTEES = ("MultiOutput", "OneVsOne", "OneVsRest", "Stacking", "Voting")


def readers(model: Any, owners: Ints) -> Iterator[tuple[Any, Ints, bool]]:
    """Each part whose columns can be traced to the user's, with their owners.

    The flag says whether it gets the user's own values, with at most the missing ones filled in.
    """
    untouched = True
    for step in flattened(model):
        parts = _parts(step, owners)
        for part, given in parts:
            for reader, columns, plain in readers(part, given):
                yield reader, columns, plain and untouched
        if not parts:
            yield step, owners, untouched
        if (following := traced([step], owners)) is None:
            return
        owners = following
        untouched = untouched and _hands_on(step)


def known_values(reader: Any) -> list[tuple[Any, ...]]:
    """For each of its columns, the values that an encoder or an imputer knows by name."""
    if sklearn_name(reader) == "SimpleImputer":
        return [(reader.missing_values,) if reader.missing_values is None else (np.nan,)] * int(
            reader.n_features_in_
        )
    known = getattr(reader, "categories_", ()) if sklearn_name(reader) else ()
    return [tuple(values.tolist()) for values in known]


def _hands_on(step: Any) -> bool:
    name = sklearn_name(step)
    if name == "ColumnTransformer":
        return all(_hands_on(leaf) for part in step.transformers_ for leaf in flattened(part[1]))
    return name == "SimpleImputer" or (name == "FunctionTransformer" and step.func is None)


def _parts(step: Any, owners: Ints) -> list[tuple[Any, Ints]]:
    name = sklearn_name(step)
    if name == "ColumnTransformer":
        parts = [(part, owners[selected(step, columns)]) for _, part, columns in step.transformers_]
        return [(part, given) for part, given in parts if len(given)]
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
        members = [step._preprocessor]
    return [(member, owners) for member in members]
