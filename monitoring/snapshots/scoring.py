"""The metric and the positive class. A snapshot fixes both, so all versions are scored alike."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from whydrift.explainers import Model, bind
from whydrift.explainers.errors import InputError, ModelError
from whydrift.explainers.labels import read_labels
from whydrift.explainers.metrics import default_metric, scorer_for
from whydrift.explainers.models.model import same_label
from whydrift.explainers.tables import listing
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.options import Column
from whydrift.monitoring.snapshots.snapshot import Label, Roles
from whydrift.monitoring.snapshots.values import refuse


def target_column(model: Model) -> Column:
    classes = model.classes or ()
    # Boosters know classes by number alone, while the table may well name them.
    numbered = all(type(label) is int for label in classes) and 0 in classes
    return Column() if numbered else Column.of(None, classes)


def fix_scoring(
    frame: pd.DataFrame, roles: Roles, model: Model, metric: str | None, positive: Label | None
) -> tuple[str, Label | None]:
    """Score the model once, so that a table which no check could use is refused now."""
    y = frame[roles.target]
    seen = y.dropna().unique().tolist()
    if len(seen) < 2:
        raise InputError(
            f"The target {roles.target!r} has {'a single class or value' if seen else 'no labels'}"
            ", so nothing can be scored. Freeze rows with at least two different labels."
        )
    if len(model.classes or ()) > limits.MAX_CLASSES:
        raise InputError(
            f"The model has more than {limits.MAX_CLASSES} classes, the limit. "
            "Register a wrapper that groups them."
        )

    classes = target_column(model).levels
    strange = [label for label in seen if classes and not _is_among(label, classes)]
    if strange:
        refuse(
            y.isin(strange).set_axis(y.index + 1),
            "a label that is none of the model's classes",
            f"Spell it as one of {listing(classes)}, or leave it blank.",
        )

    inputs = frame[list(roles.features)]
    try:
        predictor = bind(model, inputs, y, positive=positive)
        predictions = predictor.predictions
    except ModelError as error:
        raise ModelError(f"{error}{_suspects(inputs)}") from error
    model = predictor.model
    if positive is not None and model.task != "binary":
        raise InputError(f"--positive is for models of two classes; this one is {model.task}.")
    if positive is not None and not _is_among(positive, seen):
        raise InputError(f"The target has no class {positive!r}. Choose {listing(seen)}.")
    weights = None if roles.weight is None else frame[roles.weight]
    labels = read_labels(model, predictions, y, weights)
    metric = metric or default_metric(labels)
    scorer_for(metric, labels, model.scale)(predictions[None, labels.rows])

    if model.task != "binary" or model.classes is None:
        return metric, None
    # Its name in the table also suits a later version that knows its classes by name.
    named = y.iloc[labels.rows[labels.truth[:, 0] == 1][:1]].tolist()[0]
    return metric, named if isinstance(named, str) else model.classes[model.positive]


def _is_among(label: Label, others: Iterable[Label]) -> bool:
    return any(same_label(other, label) for other in others)


def _suspects(inputs: pd.DataFrame) -> str:
    """The usual reasons why a model refuses a table. Its own words may quote rows."""
    found = {
        "infinite values": np.isinf(inputs.select_dtypes("float")).any(),
        "missing values": inputs.isna().any(),
    }
    return "".join(
        f" There are {what} in {listing(has.index[has])}."
        for what, has in found.items()
        if has.any()
    )
