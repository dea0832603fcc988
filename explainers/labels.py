"""The true values, matched with a model's outputs by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Floats, Ints
from .errors import InputError
from .models.model import Model, same_label
from .tables import in_order, listing, target_table

#: Standard errors by which a guessed numbering of the classes must be backwards to be refused.
BACKWARDS = 4.0


@dataclass(frozen=True, eq=False)
class Labels:
    """The rows that can be scored. ``truth`` has one column per output; 0 or 1 for classes."""

    rows: Ints
    truth: Floats
    weights: Floats | None
    classified: bool
    #: For metrics of a binary classifier's decisions, such as accuracy: see ``Model.cutoff``.
    cutoff: float = 0.5


def read_labels(model: Model, predictions: Floats, y: Any, sample_weight: Any = None) -> Labels:
    """Match ``y`` with the rows by position, leaving out those with no label or no weight."""
    if y is None:
        raise InputError("Scores need the true values. Pass them as y.")
    table = target_table(y)
    if len(table) != len(predictions):
        raise InputError(
            f"y has {len(table):,} values, but X has {len(predictions):,} rows. "
            "Pass one for each row."
        )
    weights = _read_weights(sample_weight, len(table))
    usable = table.notna().to_numpy().all(axis=1)
    rows = np.flatnonzero(usable if weights is None else usable & (weights > 0))
    if len(rows) < 2:
        raise InputError("Fewer than two rows have a label and a weight. Pass labelled rows.")
    if model.classes is None:
        truth = _read_values(table.iloc[rows], predictions.shape[1])
    elif table.shape[1] > 1:
        raise InputError(
            f"y has {table.shape[1]} columns, but the model predicts one class for each row. "
            "Pass a single column of class labels."
        )
    else:
        truth = _read_classes(model, table.iloc[rows, 0], predictions[rows])
    kept_weights = None if weights is None else weights[rows]
    return Labels(rows, truth, kept_weights, bool(model.classes), model.cutoff)


def _read_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(pd.to_numeric(pd.Series(sample_weight), errors="coerce"), np.float64)
    if len(weights) != rows or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(
            f"The weights must be {rows:,} finite numbers, one for each row, and none below zero."
        )
    return weights


def _read_values(table: pd.DataFrame, outputs: int) -> Floats:
    try:
        truth: Floats = table.to_numpy(dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The model predicts values, but the target is not numeric. Pass a numeric target, "
            "or a model that gives class probabilities."
        ) from error
    if truth.shape[1] != outputs:
        raise InputError(
            f"The model has {outputs} outputs, but y has {truth.shape[1]} columns. "
            "Pass one column for each output."
        )
    if not np.isfinite(truth).all():
        raise InputError("The target holds infinite values. Remove them, or make them missing.")
    return truth


def _read_classes(model: Model, labels: pd.Series, predictions: Floats) -> Floats:
    classes = model.classes or ()
    codes, found = pd.factorize(labels)
    seen = found.tolist()
    if len(seen) < 2:
        raise InputError("Every labelled row is of one class. Pass rows of at least two classes.")
    places = {name: k for k, name in reversed(list(enumerate(classes)))}

    def place(label: Any) -> int:
        alike = (k for k, name in enumerate(classes) if same_label(name, label))
        return places[label] if label in places else next(alike, -1)

    known = [place(label) for label in seen[: len(classes) + 1]]
    guessed = -1 in known or len(seen) > len(classes)
    positions = _numbered_by_order(model, seen) if guessed else known
    explained = [model.positive] if model.task == "binary" else np.arange(len(classes))
    truth: Floats = (np.array(positions)[codes, None] == explained).astype(np.float64)
    if guessed and _is_backwards(truth, predictions):
        order = [label for _, label in sorted(zip(positions, seen, strict=True))]
        raise InputError(
            f"The model knows its classes by number, and taking them as {listing(order)} makes it "
            "worse than chance. Name the positive class, or pass the target as those numbers."
        )
    if (
        0 not in positions
        and classes == tuple(range(len(classes)))
        and _is_shifted(truth, predictions)
    ):
        raise InputError(
            "The model numbers its classes from 0, and the target seems to count them from 1. "
            "Pass the target as the model was fitted on it."
        )
    return truth


def _numbered_by_order(model: Model, seen: list[Any]) -> list[int]:
    """Boosters know classes as 0, 1, 2 and so on: by convention, the labels in sorted order."""
    classes = model.classes or ()
    if classes != tuple(range(len(classes))) or len(seen) != len(classes):
        raise InputError(
            f"The target has {len(seen)} distinct labels, which do not all match the model's "
            f"classes, {listing(classes)}. Pass the target as the model was fitted on it."
        )
    order = in_order(seen)
    if model.task == "binary" and same_label(order[0], model.asked_positive):
        order.reverse()
    return [order.index(label) for label in seen]


def _is_shifted(truth: Floats, predictions: Floats) -> bool:
    """Whether each row's class would clearly fit better if it were one lower."""
    centred = predictions - predictions.mean(axis=0)
    gains = ((np.roll(truth, -1, axis=1) - truth) * centred).sum(axis=1)
    return bool(gains.mean() > BACKWARDS * gains.std() / np.sqrt(len(gains)))


def _is_backwards(truth: Floats, predictions: Floats) -> bool:
    covariance = ((truth - truth.mean(axis=0)) * predictions).mean(axis=0)
    noise = truth.std(axis=0) * predictions.std(axis=0) / np.sqrt(len(truth))
    return bool((covariance < -BACKWARDS * noise).any())
