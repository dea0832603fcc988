"""scikit-learn's estimators and Pipelines, and whatever else follows their conventions."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import ModelError
from ..tables import is_text
from .adapter import Adapter, Scale
from .additive import Additive, Linear, Link, identity, sigmoid, softmax
from .boosters import BoosterAdapter, as_category
from .encoders import known_values, readers
from .steps import sklearn_name

METHODS: dict[Scale, str] = {"probability": "predict_proba", "margin": "decision_function"}


class ComposedAdapter(Adapter):
    """A model that may hold encoders and boosters, which know things about its columns."""

    family = "scikit-learn"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.read_columns(source)

    @cached_property
    def _readers(self) -> list[tuple[Any, Ints, Bools]]:
        width = self.width or 0
        return list(readers(self.source, np.arange(width), np.ones(width, bool))) if width else []

    @cached_property
    def _boosters(self) -> list[tuple[BoosterAdapter, Ints]]:
        """The boosters inside that were fitted on category columns."""
        from .families import booster_adapter

        found = [(booster_adapter(reader), owners) for reader, owners, _ in self._readers]
        return [
            (booster, owners) for booster, owners in found if booster and booster.has_categories
        ]

    def _categories(self) -> dict[int, tuple[Any, ...]]:
        return {
            int(owners[at]): known
            for booster, owners in self._boosters
            for at, known in booster.categories.items()
        }

    def dtypes(self) -> Mapping[str, str]:
        return {self.features[at]: "category" for at in self._categories()} if self.features else {}

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        found = self._categories()
        for reader, owners, untouched in self._readers:
            for owner, known in compress(
                zip(owners, known_values(reader), strict=False), untouched
            ):
                found[owner] = tuple(dict.fromkeys(found.get(owner, ()) + known))
        return {self.features[at]: known for at, known in found.items()} if self.features else {}

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame)
        if not self._boosters:
            return frame
        prepared, coded = frame.copy(deep=False), self._categories()
        for position, (_, column) in enumerate(frame.items()):
            if position in coded or is_text(column):
                prepared.isetitem(position, as_category(column))
        return prepared


class PipelineAdapter(ComposedAdapter):
    """The last step says what is predicted: a Pipeline hides a booster's margin, for one."""

    def __init__(self, source: Any, transformers: list[Any], last: Adapter) -> None:
        super().__init__(source)
        self.transformers, self.last = transformers, last
        self.classes, self.scales, self.absent = last.classes, last.scales, last.absent
        if not transformers:
            self.features, self.width = last.features, last.width
        elif self.width is None:  # The first step is "passthrough", or tells nothing.
            self.read_columns(transformers[0])

    def spelled(self, label: Any) -> str:
        return str(label) if self.transformers else self.last.spelled(label)

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        return super().prepare(frame) if self.transformers else self.last.prepare(frame)

    def call(self, data: Any, scale: Scale) -> Any:
        data = self.fed(data) if self.transformers else data
        for step in self.transformers:
            data = step.transform(data)
        return self.last.call(data, scale)


class EstimatorAdapter(ComposedAdapter):
    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.methods = {scale: name for scale, name in METHODS.items() if hasattr(source, name)}
        classes = getattr(source, "classes_", None)
        if classes is not None and len(classes):
            self._describe_classifier(classes)
        elif "margin" in self.methods:  # An outlier detector's own prediction is only a sign.
            self.methods = {"value": self.methods["margin"]}

    def _describe_classifier(self, classes: Any) -> None:
        if getattr(self.source, "decision_function_shape", "") == "ovo" and len(classes) > 2:
            del self.methods["margin"]  # It has a column for each pair of classes.
        self.scales = tuple(self.methods) or ("label",)
        binarizer = getattr(self.source, "_label_binarizer", None)
        many_labels = getattr(binarizer, "y_type_", "") == "multilabel-indicator"
        if np.ndim(classes[0]) or many_labels or getattr(self.source, "multilabel_", False):
            return
        if len(classes) < 2:
            raise ModelError(
                "This classifier was fitted on a single class, so it has no reasons to explain. "
                "Fit it on rows of at least two classes."
            )
        self.classes = tuple(pd.Index(classes).tolist())

    def call(self, data: Any, scale: Scale) -> Any:
        result = getattr(self.source, self.methods.get(scale, "predict"))(self.fed(data))
        if scale == "label" and self.classes:
            return np.ravel(result)[:, None] == np.array(self.classes)
        if scale == "probability" and isinstance(result, list) and np.ndim(result[0]) == 2:
            return np.hstack([each[:, 1:] if each.shape[1] == 2 else each for each in result])
        return result

    def additive(self) -> Additive | None:
        # A subclass from elsewhere may predict in its own way.
        module = type(self.source).__module__
        if self.classes is None and self.scales != ("value",):
            return None
        if module.startswith(("sklearn.tree", "sklearn.ensemble")):
            from ..trees.from_sklearn import read_sklearn

            return read_sklearn(self.source)
        if module.startswith(("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant")):
            return self._linear()
        return None

    def _linear(self) -> Linear | None:
        weights, link = getattr(self.source, "coef_", None), self._link()
        if not isinstance(weights, np.ndarray) or link is None:
            return None
        coefficients = np.atleast_2d(weights).astype(np.float64).T
        offset = getattr(self.source, "intercept_", None)
        offset = -self.source.offset_ if offset is None else offset
        intercept = np.zeros(coefficients.shape[1]) + offset
        return Linear(coefficients=coefficients, intercept=intercept, link=link)

    def _link(self) -> Link | None:
        """None where the coefficients alone don't give the prediction."""
        name, count = sklearn_name(self.source), len(self.classes or ())
        if name in ("NuSVC", "SVC"):  # They vote pair by pair, and fit probabilities apart.
            return identity if count == 2 and self.scales[0] == "margin" else None
        if self.scales[0] != "probability":
            loss = getattr(self.source, "_base_loss", None)
            return identity if loss is None else loss.link.inverse
        if getattr(self.source, "loss", "log_loss") != "log_loss":
            return None
        return sigmoid if count == 2 else _one_against_rest if name == "SGDClassifier" else softmax


def _one_against_rest(sums: Floats) -> Floats:
    return softmax(-np.logaddexp(0, -sums))
