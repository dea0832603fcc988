"""Models that only predict, and say nothing of their task or classes."""

import copy
import warnings
from abc import abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import ModelError
from .adapter import Adapter, Scale

#: Labels with more values than this are taken for a regression's.
MOST_GUESSED_CLASSES = 20


class OpaqueAdapter(Adapter):
    resolved = False
    #: Whether returning 0 and 1 can be taken as its author's choice.
    may_give_labels = False

    @abstractmethod
    def ask(self, frame: pd.DataFrame) -> Any:
        """Whatever the model returns."""

    def call(self, data: Any, scale: Scale) -> Any:
        result = self.ask(data)
        if scale == "label":
            return np.ravel(result)[:, None] == np.array(self.classes, dtype=object)
        return result

    def resolve(self, sample: Any, y: Any, scale: Scale | None) -> Self:
        """A copy that knows its task, from some of its predictions and the labels, if any."""
        known = copy.copy(self)
        known.resolved = True
        labels = _few_labels(y)
        values = np.asarray(sample)
        values = values.reshape(len(values), -1) if values.ndim else values.reshape(1, 1)
        if scale == "label" or _are_labels(values, labels):
            self._accept_labels(values, labels, scale)
            known.classes = labels or tuple(np.unique(values).tolist())
            known.scales = ("label",)
            return known
        width = values.shape[1]
        chances = bool(((values >= 0) & (values <= 1)).all())
        if width > 1:
            chances = chances and np.allclose(values.sum(axis=1), 1, atol=1e-3)
        count = max(width, 2)
        labelled = len(labels) == count
        if (chances and (width > 1 or labelled)) or (scale == "margin" and labelled):
            known.classes = _class_names(sample, labels, count)
            known.scales = ("probability",) if chances else ("margin",)
        return known

    def _accept_labels(self, values: Any, labels: tuple[Any, ...], scale: Scale | None) -> None:
        if scale == "label":
            return
        if not (self.may_give_labels and labels) or values.dtype.kind not in "biu":
            raise ModelError(
                "The model returns class labels, which hide most of its reasons. Make it return "
                "probabilities, or choose scale='label' to explain the labels as they are."
            )
        message = "The model returns class labels, so labels are explained, not probabilities."
        warnings.warn(message, stacklevel=2)


class FunctionAdapter(OpaqueAdapter):
    family = "function"
    may_give_labels = True

    def ask(self, frame: pd.DataFrame) -> Any:
        return self.source(frame)


def _few_labels(y: Any) -> tuple[Any, ...]:
    if y is None or np.ndim(y) != 1:
        return ()
    distinct = pd.Series(y).dropna().unique().tolist()
    whole = all(not isinstance(label, float) or label.is_integer() for label in distinct)
    return tuple(sorted(distinct)) if whole and 2 <= len(distinct) <= MOST_GUESSED_CLASSES else ()


def _are_labels(values: Any, labels: tuple[Any, ...]) -> bool:
    if values.dtype.kind in "OUST":
        return any(isinstance(value, str) for value in values.flat)
    whole = values.dtype.kind in "biu" and values.shape[1] == 1
    return whole and bool(labels) and set(values.flat) <= set(labels)


def _class_names(sample: Any, labels: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    """Columns named after the classes say which is which; otherwise they are in sorted order."""
    named = tuple(sample.columns) if isinstance(sample, pd.DataFrame) else ()
    if len(named) == count and set(map(str, labels)) <= set(map(str, named)):
        return named
    is_text = any(isinstance(label, str) for label in labels)
    # Which text is which column is a guess, so it is left to be checked against the labels.
    return labels if len(labels) == count and not is_text else tuple(range(count))
