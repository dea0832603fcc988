"""LightGBM's estimators and bare boosters."""

import re
from functools import cached_property
from typing import Any

import pandas as pd

from ..errors import InputError
from ..tables import is_text, listing
from .adapter import Scale
from .additive import Additive
from .boosters import BoosterAdapter, as_category


class LightGBMAdapter(BoosterAdapter):
    family = "LightGBM"

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.booster = getattr(source, "booster_", source)
        # One round is enough to show the header and the parameters.
        text = self.booster.model_to_string(num_iteration=1)
        header = dict(line.partition("=")[::2] for line in text.partition("\n\n")[0].split("\n"))
        names = tuple(header["feature_names"].split(" "))
        self.width = len(names)
        if names != tuple(f"Column_{position}" for position in range(self.width)):
            self.features = names
        objective = header.get("objective", "custom").split(" ")[0].removesuffix("ova")
        outputs = int(header["num_class"])
        self.describe_task({"binary": 2, "multiclass": outputs}.get(objective, 0))
        if objective == "custom" and self.classes:  # Nothing says what its link would be.
            self.scales = ("margin",)
        self.is_forest = "average_output" in header
        listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
        self.declared = sorted(map(int, listed[1].split(","))) if listed else []
        #: The categories of each category column, in order. Their positions are not stored.
        self.stored: list[list[Any]] = self.booster.pandas_categorical or []

    @property
    def has_categories(self) -> bool:
        return bool(self.stored)

    @cached_property
    def categories(self) -> dict[int, tuple[Any, ...]]:
        if len(self.declared) != len(self.stored):
            return {}
        return dict(zip(self.declared, map(tuple, self.stored), strict=True))

    def spelled(self, label: Any) -> str:
        return str(label).replace(" ", "_")

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame)
        positions = self._category_columns(frame) if self.stored else []
        frame = self.with_numbers(frame, positions)
        for position in positions:
            frame.isetitem(position, as_category(frame.iloc[:, position]))
        return frame

    def _category_columns(self, frame: pd.DataFrame) -> list[int]:
        """Ordered categories are stored but not declared, and integer codes the other way round."""
        columns = [column for _, column in frame.items()]
        evident = {at for at, each in enumerate(columns) if each.dtype == "category"}
        if len(evident) != len(self.stored):
            evident |= {at for at, each in enumerate(columns) if is_text(each)}
        for guess in (evident, evident.union(self.declared), self.declared):
            if len(guess) == len(self.stored):
                return sorted(guess)
        raise InputError(
            f"This LightGBM model was fitted on {len(self.stored)} category columns, but the table "
            f"has {listing(frame.columns[sorted(evident)]) or 'none'}. Give the category dtype to "
            "the columns that had it for fitting, and to no others."
        )

    def is_overridden(self) -> bool:
        settings = getattr(self.source, "_other_params", {})
        return bool(settings.get("pred_early_stop")) or super().is_overridden()

    def call(self, data: Any, scale: Scale) -> Any:
        if scale != "margin":
            # The estimator adds only overhead, and threads that ignore OMP_NUM_THREADS.
            model = self.source if self.is_overridden() else self.booster
            return getattr(model, "predict_proba", model.predict)(data)
        raw = self.booster.predict(data, raw_score=True)
        # A forest applies its link to the mean of the trees, yet reports their sum.
        return raw / self._rounds() if self.is_forest else raw

    def _rounds(self) -> int:
        best: int = self.booster.best_iteration
        return best if best > 0 else self.booster.current_iteration()

    def additive(self) -> Additive | None:
        from ..trees.from_lightgbm import read_lightgbm

        return None if self.is_overridden() else read_lightgbm(self.booster)
