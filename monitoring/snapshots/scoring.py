"""The metric and the positive class. A snapshot fixes both, so all versions are scored alike."""

import pandas as pd

from whydrift.explainers import Model, bind
from whydrift.explainers.errors import InputError
from whydrift.explainers.labels import read_labels
from whydrift.explainers.metrics import default_metric, scorer_for
from whydrift.explainers.models.model import same_label
from whydrift.explainers.tables import listing
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.options import Column
from whydrift.monitoring.snapshots.snapshot import Label, Roles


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

    predictor = bind(model, frame[list(roles.features)], y, positive=positive)
    model = predictor.model
    if positive is not None and model.task != "binary":
        raise InputError(f"--positive is for models of two classes; this one is {model.task}.")
    if positive is not None and not any(same_label(label, positive) for label in seen):
        raise InputError(f"The target has no class {positive!r}. Choose {listing(seen)}.")
    weights = None if roles.weight is None else frame[roles.weight]
    labels = read_labels(model, predictor.predictions, y, weights)
    metric = metric or default_metric(labels)
    scorer_for(metric, labels, model.scale)(predictor.predictions[None])

    if model.task != "binary" or model.classes is None:
        return metric, None
    # Its name in the table also suits a later version that knows its classes by name.
    named = y.iloc[labels.rows[labels.truth[:, 0] == 1][:1]].tolist()[0]
    return metric, named if isinstance(named, str) else model.classes[model.positive]
