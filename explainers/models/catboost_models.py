"""CatBoost's estimators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .adapter import Scale
from .additive import Additive, Link, identity, sigmoid, softmax
from .boosters import BoosterAdapter

MANY_LABELS = ("MultiLogloss", "MultiCrossEntropy")


class CatBoostAdapter(BoosterAdapter):
    family = "CatBoost"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        names = tuple(source.feature_names_)
        self.width = len(names)
        if all(names) and names != tuple(map(str, range(self.width))):
            self.features = names
        self.loss: str = source.get_all_params().get("loss_function", "").partition(":")[0]
        self.describe_task(0, targets=2 if self.loss in MANY_LABELS else 1)
        if self.loss.endswith("CrossEntropy"):  # Fitted on probabilities, it names no classes.
            self.classes = None if self.loss in MANY_LABELS else self.classes or (0, 1)
            self.scales = ("probability", "margin")
        self.coded: list[int] = source.get_cat_feature_indices()
        self.others = {*source.get_text_feature_indices(), *source.get_embedding_feature_indices()}

    def dtypes(self) -> Mapping[str, str]:
        return {self.features[at]: "category" for at in self.coded} if self.features else {}

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = self.with_numbers(super().prepare(frame), self.others.union(self.coded))
        for position in self.coded:
            column = frame.iloc[:, position]
            if column.hasnans:
                raise InputError(
                    f"CatBoost takes no missing value in a category column, and {column.name!r} "
                    "has some. Fill them in as they were filled in for fitting."
                )
            values = column.dtype.categories if column.dtype == "category" else column
            if values.dtype.kind == "f" and (values % 1 == 0).all():  # It refuses 1.0 for 1.
                frame.isetitem(position, column.astype(np.int64))
        return frame

    def call(self, data: Any, scale: Scale) -> Any:
        if scale == "probability" and hasattr(self.source, "predict_proba"):
            return self.source.predict_proba(data)
        if scale == "value" or type(self.source).__name__ == "CatBoostRanker":
            return self.source.predict(data)
        kind = "RawFormulaVal" if scale == "margin" else "Probability"
        return self.source.predict(data, prediction_type=kind)

    def additive(self) -> Additive | None:
        from ..trees.from_catboost import read_catboost

        # Category columns become statistics of their combinations, which no split can express.
        if self.coded or self.others or self.is_overridden() or self.loss == "RMSEWithUncertainty":
            return None
        return read_catboost(self.source, self._link())

    def _link(self) -> Link:
        if self.scales[0] == "probability":
            return softmax if self.loss == "MultiClass" else sigmoid
        is_regressor = hasattr(self.source, "_get_default_prediction_type")
        return np.exp if is_regressor and self.loss in ("Poisson", "Tweedie") else identity
