"""Models that only predict, and say nothing of their task or classes."""

import copy
import re
import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import ModelError
from ..tables import in_order, target_table
from .adapter import Adapter, Scale
from .estimators import METHODS

#: Labels with more values than this are taken for a regression's, unless the model agrees.
MOST_GUESSED_CLASSES = 20
MOST_LABELS = 1000


class OpaqueAdapter(Adapter):
    resolved = False

    @abstractmethod
    def ask(self, frame: pd.DataFrame) -> Any:
        """Whatever the model returns."""

    def call(self, data: Any, scale: Scale) -> Any:
        result = _scores_in(self.ask(data))
        if scale == "label":
            return np.ravel(result)[:, None] == np.array(self.classes, dtype=object)
        return result

    def resolve(self, sample: Any, y: Any, scale: Scale | None) -> Self:
        """A copy that knows its task, from some of its predictions and the labels, if any."""
        known = copy.copy(self)
        known.resolved = True
        if scale == "value":
            return known
        values = np.asarray(sample)
        values = values.reshape(len(values), -1) if values.ndim else values.reshape(1, 1)
        if values.dtype == object:
            values = pd.DataFrame(values).infer_objects().to_numpy()
        width = values.shape[1]
        labels = _few_labels(y, max(width, MOST_GUESSED_CLASSES))
        if scale == "label" or self._are_labels(values, labels, y is None):
            if scale != "label" and self.may_give_labels:
                message = "The model returns class labels, so those are explained."
                warnings.warn(f"{message} Probabilities would show more.", stacklevel=2)
            known.classes = _with_predicted(labels, values)
            known.scales = ("label",)
            return known
        if values.dtype.kind not in "biuf":
            return known
        chances = bool(((values >= 0) & (values <= 1)).all())
        if width > 1:
            chances = chances and np.allclose(values.sum(axis=1), 1, atol=1e-3)
        count = max(width, 2)
        labelled = len(labels) == count
        meant = labelled or (y is None and scale in ("probability", "margin"))
        if (chances and (width > 1 or meant)) or (labelled and (width > 1 or scale == "margin")):
            known.classes = _class_names(sample, labels, count)
            known.scales = ("probability",) if chances else ("margin",)
        return known

    def _are_labels(self, values: Array, labels: tuple[Any, ...], unlabelled: bool) -> bool:
        if values.dtype.kind in "OUST":
            return any(isinstance(value, str | bytes) for value in values.flat)
        if values.shape[1] > 1:
            return False
        seen = set(values.flat)
        if values.dtype.kind == "f":  # A regression may well hit a few whole numbers.
            served = not self.may_give_labels
            known = set(labels) if labels else {0, 1} if unlabelled and served else set()
            return len(seen) > 1 and seen <= known and (len(known) == 2 or served)
        if unlabelled:
            return not self.may_give_labels and len(seen) <= MOST_GUESSED_CLASSES
        return seen <= set(labels) or seen <= set(range(len(labels)))


class FunctionAdapter(OpaqueAdapter):
    family = "function"

    def __init__(self, function: Callable[[Any], Any], owner: Any) -> None:
        super().__init__(function)
        # Whoever passes a bare function has chosen what it returns.
        self.may_give_labels = function is owner
        self.read_columns(getattr(function, "__self__", owner))

    def ask(self, frame: pd.DataFrame) -> Any:
        return self.source(self.fed(frame))


class MethodAdapter(FunctionAdapter):
    """A method such as ``model.predict_proba``. Its model knows the columns and the classes."""

    def __init__(self, method: Callable[[Any], Any], whole: Adapter) -> None:
        super().__init__(method, method)
        self.whole, self.features, self.absent = whole, whole.features, whole.absent
        for scale in whole.scales:
            if whole.classes and METHODS.get(scale) == method.__name__:
                self.classes, self.scales, self.resolved = whole.classes, (scale,), True

    def spelled(self, label: Any) -> str:
        return self.whole.spelled(label)


def _scores_in(result: Any) -> Any:
    """A served model often returns a label or an identifier beside its scores."""
    if isinstance(result, Mapping):
        parts = [pd.DataFrame(np.asarray(part)) for part in result.values()]
        result = pd.concat(parts, axis=1, keys=list(result)).droplevel(1, axis=1)
    elif isinstance(result, list) and result and isinstance(result[0], Mapping):
        result = pd.DataFrame(result)
    if isinstance(result, pd.DataFrame):
        is_score = [dtype.kind == "f" for dtype in result.dtypes]
        return result.loc[:, is_score] if any(is_score) and not all(is_score) else result
    return result


def _few_labels(y: Any, most: int) -> tuple[Any, ...]:
    table = target_table([] if y is None else y)
    if table.shape[1] != 1:
        return ()
    distinct = table.iloc[:, 0].dropna().unique()
    if not 2 <= len(distinct) <= most:
        return ()
    labels = in_order(distinct.tolist())
    whole = all(not isinstance(label, float) or label.is_integer() for label in labels)
    return tuple(labels) if whole else ()


def _with_predicted(labels: tuple[Any, ...], values: Array) -> tuple[Any, ...]:
    """The classes of a model that gives labels: by name, or by number if it knows no names."""
    seen = set(values.ravel().tolist())
    if seen <= set(range(len(labels))) and not seen <= set(labels):
        return tuple(range(len(labels)))
    classes = in_order(seen.union(labels) if seen & set(labels) else seen)
    if not 2 <= len(classes) <= MOST_LABELS:
        raise ModelError(
            f"Labels are explained if there are from 2 to {MOST_LABELS:,} of them, and the model "
            f"gives these rows {len(classes):,}. Make it return values or probabilities."
        )
    return tuple(classes)


def _class_names(sample: Any, labels: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    """Columns named after the classes say which is which; otherwise they are in sorted order."""
    columns = tuple(sample.columns) if isinstance(sample, pd.DataFrame) else ()
    named = [_class_in(column, labels) for column in columns]
    if len(labels) == count and columns != tuple(range(len(columns))) and None not in named:
        if len(set(named)) == count:
            return tuple(named)
        if len(columns) == 1:
            return (*(label for label in labels if label not in named), *named)
    if len(set(columns)) == count and set(map(str, labels)) <= set(map(str, columns)):
        return columns
    is_text = any(isinstance(label, str) for label in labels)
    # Which text is which column is a guess, so it is left to be checked against the labels.
    return labels if len(labels) == count and not is_text else tuple(range(count))


def _class_in(column: Any, labels: tuple[Any, ...]) -> Any:
    """The label in a name such as "yes" or "proba_yes"; the longest, if several fit."""
    fitting = [v for v in labels if re.search(rf"(^|[\W_]){re.escape(str(v))}$", str(column))]
    return max(fitting, key=lambda label: len(str(label)), default=None)
