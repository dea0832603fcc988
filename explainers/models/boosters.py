"""XGBoost and LightGBM, as estimators or as bare boosters."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables import column_names, is_text
from .adapter import Adapter, Scale, take_columns
from .additive import Additive, softmax


class BoosterAdapter(Adapter):
    """What the two libraries share."""

    def describe_task(self, class_count: int) -> None:
        named = getattr(self.source, "classes_", None)
        classes = tuple(range(class_count)) if named is None else tuple(named.tolist())
        self.classes = classes or None
        self.scales = ("probability" if classes else "value", "margin")


class XGBoostAdapter(BoosterAdapter):
    family = "XGBoost"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.is_estimator = hasattr(source, "get_booster")
        self.booster = source.get_booster() if self.is_estimator else source
        names = self.booster.feature_names
        self.features = tuple(names) if names else None
        self.width = self.booster.num_features()
        learner = json.loads(self.booster.save_config())["learner"]
        self.objective: str = learner["objective"]["name"]
        class_count = int(learner["learner_model_param"]["num_class"])
        self.describe_task(2 if self.objective.startswith("binary:") else class_count)
        if self.objective in ("binary:logitraw", "binary:hinge"):
            self.scales = ("margin",)
        types = zip(names or (), self.booster.feature_types or (), strict=False)
        known = {"c": "category", "i": "bool"}
        self.dtypes = {name: known[kind] for name, kind in types if kind in known}

    @cached_property
    def categories(self) -> dict[int, pd.Index]:
        """The training categories by column, where the booster has stored them."""
        if "c" not in (self.booster.feature_types or ()):
            return {}
        stored = self.booster.get_categories(export_to_arrow=True)
        if stored.empty():
            return {}
        levels = [values for _, values in stored.to_arrow()]
        return {at: pd.Index(known.to_pylist()) for at, known in enumerate(levels) if known}

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        names = self.features
        return {names[at]: tuple(known) for at, known in self.categories.items()} if names else {}

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame).copy(deep=False)
        for position, known in self.categories.items():
            column = frame.iloc[:, position]
            codes = known.get_indexer(column.astype(object))
            if unseen := int(((codes < 0) & column.notna()).sum()):
                raise InputError(
                    f"In {unseen:,} rows, {column.name!r} has a category that this XGBoost model "
                    "was not fitted with, so it cannot predict them. Fit it with every category "
                    "declared, or set these values to missing."
                )
            ordered = getattr(column.dtype, "ordered", False) and known.equals(
                column.cat.categories
            )
            frame.isetitem(position, pd.Categorical.from_codes(codes, known, ordered=ordered))
        return frame

    def call(self, data: Any, scale: Scale) -> Any:
        if scale == "probability" and self.objective == "multi:softmax":
            return softmax(self.call(data, "margin").astype(np.float64))
        if not self.is_estimator:
            import xgboost

            rows = xgboost.DMatrix(data, enable_categorical=True)
            named = isinstance(data, pd.DataFrame)
            return self.source.predict(
                rows, output_margin=scale == "margin", validate_features=named
            )
        if scale == "probability":
            return self.source.predict_proba(data)
        return self.source.predict(data, output_margin=scale == "margin")

    def additive(self) -> Additive | None:
        from ..trees.from_xgboost import read_xgboost

        # An estimator predicts with its best round after early stopping; a booster, with all.
        best = self.booster.attr("best_iteration") if self.is_estimator else None
        missing = self.source.missing if self.is_estimator else None
        rounds = None if best is None else int(best) + 1
        missing = np.nan if missing is None else missing
        return read_xgboost(self.booster, rounds, missing, self.categories)


class LightGBMAdapter(BoosterAdapter):
    family = "LightGBM"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.booster = getattr(source, "booster_", source)
        names = tuple(self.booster.feature_name())
        self.width = len(names)
        if names != tuple(f"Column_{position}" for position in range(self.width)):
            self.features = names
        # One round is enough to show the header and the parameters.
        lines = self.booster.model_to_string(num_iteration=1).splitlines()
        header = dict(line.partition("=")[::2] for line in lines[: lines.index("")])
        objective = header.get("objective", "").split(" ")[0]
        counts = {"binary": 2, "multiclass": int(header["num_class"])}
        self.describe_task(counts.get(objective.removesuffix("ova"), 0))
        if not objective and self.classes:  # A custom objective has no link.
            self.scales = ("margin",)
        declared = next((line for line in lines if line.startswith("[categorical_feature:")), "")
        listed = declared.partition(":")[2].strip(" ]").split(",")
        self.declared = {int(position) for position in listed if position.isdigit()}
        if self.features and len(self.declared) == len(self.booster.pandas_categorical or ()):
            self.dtypes = {names[position]: "category" for position in sorted(self.declared)}

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        stored = map(tuple, self.booster.pandas_categorical or ())
        return dict(zip(self.dtypes, stored, strict=False))

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.features is None:
            frame = super().prepare(frame)
        else:  # LightGBM stores the spaces in a name as underscores.
            spelled = {name.replace(" ", "_"): name for name in column_names(frame)}
            frame = take_columns(frame, tuple(spelled.get(name, name) for name in self.features))
        frame = frame.copy(deep=False)
        if self.booster.pandas_categorical:
            all_declared = len(self.declared) == len(self.booster.pandas_categorical)
            for position, (_, column) in enumerate(list(frame.items())):
                if is_text(column) or (all_declared and position in self.declared):
                    frame.isetitem(position, column.astype("category"))
        return frame

    def call(self, data: Any, scale: Scale) -> Any:
        return self.booster.predict(data, raw_score=scale == "margin")

    def additive(self) -> Additive | None:
        from ..trees.from_lightgbm import read_lightgbm

        return read_lightgbm(self.booster)
