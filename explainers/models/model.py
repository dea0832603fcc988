"""A model, together with the choice of what to explain about it."""

import copy
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, ModelError, WhydriftError
from ..tables import as_frame, column_names, listing, made_up_names
from .adapter import Adapter, Scale, Task
from .families import adapter_for
from .opaque import OpaqueAdapter

#: Keeps the margin of a certain prediction finite: about 13.8 in log-odds.
SMALLEST_PROBABILITY = 1e-6
#: The rows from which the task of a function is learned.
SAMPLED_ROWS = 256


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model whose predictions always have the shape (rows, outputs).

    A regression's output is its value. A binary classifier has one output, for the positive
    class, and any other classifier has one per class. A function or a custom pyfunc model
    looks like a regression until ``resolve`` has shown it some rows.
    """

    adapter: Adapter
    asked_scale: Scale | None = None
    asked_positive: Any = None

    @property
    def features(self) -> tuple[str, ...] | None:
        return self.adapter.features

    @property
    def dtypes(self) -> Mapping[str, str]:
        """What the model knows of its columns' types, as pandas names them."""
        return self.adapter.dtypes()

    @property
    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        """The categories that the model was fitted with, for the columns where it keeps them."""
        known = self.adapter.levels().items()
        present = {name: tuple(v for v in values if not pd.isna(v)) for name, values in known}
        return {name: values for name, values in present.items() if values}

    @property
    def classes(self) -> tuple[Any, ...] | None:
        return self.adapter.classes

    @property
    def task(self) -> Task:
        if self.classes is None:
            return "regression"
        return "binary" if len(self.classes) == 2 else "multiclass"

    @property
    def scale(self) -> Scale:
        default = self.adapter.scales[0]
        if self.asked_scale == "margin" and default == "probability":
            return "margin"
        if self.asked_scale in self.adapter.scales:
            return self.asked_scale
        if self.asked_scale is None or default == "value":
            return default
        raise ModelError(
            f"This {self.adapter.family} model cannot be explained on the scale "
            f"{self.asked_scale!r}. Choose {listing(self.adapter.scales)}."
        )

    @property
    def native_scale(self) -> Scale:
        """The scale that the library is asked for."""
        return self.scale if self.scale in self.adapter.scales else "probability"

    @property
    def positive(self) -> int:
        """The position among ``classes`` of a binary classifier's explained class."""
        if self.task != "binary" or self.classes is None or self.asked_positive is None:
            return 1
        for position, label in enumerate(self.classes):
            if same_label(label, self.asked_positive):
                return position
        if self.classes == (0, 1) and isinstance(self.asked_positive, str):
            return 1  # The model knows its classes by number alone, and this names class 1.
        raise InputError(
            f"The positive class {self.asked_positive!r} is not one of the model's classes. "
            f"Choose {listing(self.classes)}."
        )

    @property
    def cutoff(self) -> float:
        """The probability above which a binary classifier predicts its explained class."""
        cutoff = self.adapter.cutoff
        return cutoff if self.positive else float(np.nextafter(1 - cutoff, 0))

    def output_names(self, width: int) -> tuple[str, ...]:
        if self.classes is None:
            return ("value",) if width == 1 else tuple(f"value {k}" for k in range(width))
        names = tuple(map(str, self.classes))
        return (names[self.positive],) if self.task == "binary" else names

    @property
    def outputs(self) -> tuple[str, ...]:
        """The outputs' names. For a regression with several targets, ask the predictor."""
        return self.output_names(1)

    def named_as(self, columns: Collection[str]) -> "Model":
        """The model, with the true spelling of any of these names that its library changed."""
        if self.features is None:
            return self
        names = {self.adapter.spelled(name): name for name in columns}
        names |= {name: name for name in columns}
        adapter = copy.copy(self.adapter)
        adapter.features = tuple(names.get(name, name) for name in self.features)
        return replace(self, adapter=adapter)

    def table(self, X: Any) -> pd.DataFrame:
        """``X`` as a frame, with all its columns."""
        return as_frame(X, self.features, self.adapter.absent)

    def prepare(self, X: Any) -> pd.DataFrame:
        """The columns that the model uses, in its order and with the types it needs."""
        return self.adapter.prepare(self.table(X))

    def resolve(self, X: Any, y: Any = None) -> "Model":
        """Learn the task and classes from some predictions, if the model doesn't state them."""
        adapter, is_opaque = self.adapter, isinstance(self.adapter, OpaqueAdapter)
        if not getattr(adapter, "resolved", adapter.width or adapter.features):
            rows = self.prepare(X)
            if self.asked_scale != "label":  # Only all of the rows show all of the labels.
                rows = rows.iloc[:: -(-len(rows) // SAMPLED_ROWS)].reset_index(drop=True)
            tried, sample = self._try(rows)
            adapter = tried.resolve(sample, y, self.asked_scale) if is_opaque else tried
        model = self if adapter is self.adapter else replace(self, adapter=adapter)
        if model.scale == "label" and self.asked_scale != "label" and not adapter.may_give_labels:
            raise ModelError(
                "The model returns class labels, which hide most of its reasons. Make it return "
                "probabilities, or choose scale='label' to explain the labels as they are. If "
                "they are amounts, choose scale='value'."
            )
        return model

    def _try(self, rows: pd.DataFrame) -> tuple[Any, Any]:
        """An adapter that can predict these rows, with its predictions."""
        scale = self.adapter.scales[0]
        try:
            return self.adapter, self.call(self.adapter, rows.copy(), scale)
        except ModelError:
            # Whoever passed an array may have written the model for one. Real names are never
            # dropped, since a model that refuses them is saying that the columns are wrong.
            if column_names(rows) == made_up_names(rows.shape[1]):
                unnamed = copy.copy(self.adapter)
                unnamed.takes_arrays = True
                with suppress(ModelError):
                    return unnamed, self.call(unnamed, rows.copy(), scale)
            raise

    def predict(self, X: Any) -> Floats:
        return self.predict_with(self.adapter, self.prepare(X).copy())

    def predict_with(self, adapter: Adapter, data: Any) -> Floats:
        """Predict prepared rows through the whole model, or through the rest of its pipeline."""
        native = self.call(adapter, data, self.native_scale)
        try:
            values = np.asarray(native, dtype=np.float64).reshape(data.shape[0], -1)
            complete = len(native) == data.shape[0] and values.size > 0
        except (TypeError, ValueError):
            complete = False
        if not complete:
            raise ModelError(
                f"The model did not return numbers, one row for each of {data.shape[0]} rows. "
                "Make it return values or class probabilities."
            )
        if self.classes and values.shape[1] not in (len(self.classes), self.task == "binary"):
            raise ModelError(
                f"The model has {len(self.classes)} classes, but returned {values.shape[1]} "
                "columns. Make it return one for each class."
            )
        return self.select(finite(values))

    def select(self, native: Floats) -> Floats:
        """From the library's columns, on the last axis, to the explained outputs."""
        margin = self.native_scale == "margin"
        if self.task == "binary":
            if native.shape[-1] == 2:
                native = np.diff(native) if margin else native[..., 1:]
            if self.positive == 0:
                native = -native if margin else 1 - native
        if self.scale == "margin" and not margin:
            chance = np.clip(native, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
            return np.log(chance if self.task == "multiclass" else chance / (1 - chance))
        return native

    @staticmethod
    def call(adapter: Adapter, data: Any, scale: Scale) -> Any:
        try:
            return adapter.call(data, scale)
        except (WhydriftError, MemoryError):
            raise
        except Exception as error:
            # The library's own text stays in the cause, since it may quote rows.
            raise ModelError(
                f"The {adapter.family} model raised {type(error).__name__} when asked to predict. "
                "Check that the table has the types, categories and missing values that it was "
                "fitted on; calling the model on the table yourself shows the full error."
            ) from error


def finite(predictions: Floats) -> Floats:
    if not np.isfinite(predictions).all():
        raise ModelError(
            "The model predicted NaN or infinity, so nothing can be measured. Check how it "
            "treats missing values, and values that occur in other rows of the table."
        )
    return predictions


def same_label(one: Any, other: Any) -> bool:
    """Whether two class labels match, such as 1, 1.0, True and "1"."""
    return bool(one == other) or not _spellings(one).isdisjoint(_spellings(other))


def _spellings(label: Any) -> set[str]:
    """How a label may have been written down. Two different texts never share one."""
    if isinstance(label, bytes):
        return {label.decode(errors="replace")}
    if isinstance(label, bool | np.bool_):
        return {str(label), str(label).lower(), str(label).upper(), str(int(label))}
    if isinstance(label, int | float | np.number) and float(label).is_integer():
        return {str(int(label)), str(float(label))}
    return {str(label)}


def as_model(model: Any, scale: Scale | None = None, positive: Any = None) -> Model:
    """Wrap a fitted model, and choose what is explained.

    Parameters
    ----------
    model
        A scikit-learn estimator or Pipeline, an XGBoost, LightGBM or CatBoost model, an
        MLflow pyfunc model, or a function from a DataFrame to an array.
    scale
        Classifiers are explained on probabilities, or on ``"margin"`` if asked or if they have
        no probabilities. ``"label"`` accepts a model that gives only hard labels.
    positive
        The explained class of a binary classifier; by default the second of its classes.
    """
    if scale not in (None, "value", "probability", "margin", "label"):
        raise InputError(f"There is no scale {scale!r}. Choose 'probability' or 'margin'.")
    if not isinstance(model, Model):
        return Model(adapter_for(model), scale, positive)
    if scale is None and positive is None:
        return model
    kept_positive = model.asked_positive if positive is None else positive
    return Model(model.adapter, scale or model.asked_scale, kept_positive)
