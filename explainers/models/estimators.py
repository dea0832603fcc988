"""scikit-learn estimators and Pipelines, and whatever else follows their conventions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import ModelError
from .adapter import Adapter, Scale
from .additive import Additive, Linear, Link, identity, sigmoid, softmax
from .encoders import fitted_levels

METHODS: dict[Scale, str] = {"probability": "predict_proba", "margin": "decision_function"}


class EstimatorAdapter(Adapter):
    family = "scikit-learn"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        names = getattr(source, "feature_names_in_", getattr(source, "feature_names_", None))
        self.features = None if names is None else tuple(map(str, names))
        self.width = getattr(source, "n_features_in_", None) or None
        classes = getattr(source, "classes_", None)
        if classes is not None and len(classes):
            self._describe_classifier(classes)

    def _describe_classifier(self, classes: Any) -> None:
        if np.ndim(classes[0]) or len(classes) < 2:
            raise ModelError(
                "This classifier has several targets, or only one class. Pass a model, or a "
                "function, that gives the probabilities of two or more classes of one target."
            )
        self.classes = tuple(np.asarray(classes).tolist())
        offered = [scale for scale, method in METHODS.items() if hasattr(self.source, method)]
        self.scales = (*offered, "label")

    def call(self, data: Any, scale: Scale) -> Any:
        if self.features is None and self.width and isinstance(data, pd.DataFrame):
            data = data.to_numpy()
        result = getattr(self.source, METHODS.get(scale, "predict"))(data)
        return np.ravel(result)[:, None] == np.array(self.classes) if scale == "label" else result

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        return fitted_levels(self.source, self.features) if self.features else {}

    def additive(self) -> Additive | None:
        # A subclass from elsewhere may predict in its own way.
        module = type(self.source).__module__
        if module.startswith(("sklearn.tree", "sklearn.ensemble")):
            from ..trees.from_sklearn import read_sklearn

            return read_sklearn(self.source)
        if module.startswith(("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant")):
            return self._linear()
        return None

    def _linear(self) -> Linear | None:
        if not hasattr(self.source, "coef_") or not isinstance(self.source.coef_, np.ndarray):
            return None
        coefficients = np.atleast_2d(self.source.coef_).astype(np.float64).T
        link: Link = identity
        if self.scales[0] == "probability":
            link = sigmoid if coefficients.shape[1] == 1 else softmax
        elif hasattr(self.source, "_base_loss"):
            link = self.source._base_loss.link.inverse
        intercept = np.zeros(coefficients.shape[1]) + self.source.intercept_
        return Linear(coefficients=coefficients, intercept=intercept, link=link)
