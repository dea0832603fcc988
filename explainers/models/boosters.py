"""What XGBoost, LightGBM and CatBoost share, as estimators or as bare boosters."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .adapter import Adapter

NUMBER_KINDS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


class BoosterAdapter(Adapter):
    def describe_task(self, class_count: int, targets: int = 1) -> None:
        """``class_count`` is what the objective implies: zero for regression."""
        named = getattr(self.source, "classes_", None)
        classes = range(class_count) if named is None else np.asarray(named).tolist()
        self.classes = tuple(classes) if classes and targets == 1 else None
        self.scales = ("probability" if classes else "value", "margin")

    @property
    def has_categories(self) -> bool:
        """Whether it was fitted on columns of pandas' category dtype."""
        return bool(self.categories)

    @cached_property
    def categories(self) -> dict[int, tuple[Any, ...]]:
        """Those columns by position, with their categories as far as the booster stored them."""
        return {}

    def dtypes(self) -> Mapping[str, str]:
        return dict.fromkeys(self.levels(), "category")

    def levels(self) -> Mapping[str, tuple[Any, ...]]:
        names = self.features
        return {names[at]: known for at, known in self.categories.items()} if names else {}

    def is_overridden(self) -> bool:
        """Whether a subclass predicts in its own way, so that the trees don't tell it all."""
        method = "predict_proba" if hasattr(self.source, "predict_proba") else "predict"
        return not getattr(self.source, method).__module__.startswith(self.family.lower() + ".")

    def with_numbers(self, frame: pd.DataFrame, others: Collection[int]) -> pd.DataFrame:
        """A shallow copy with plain NumPy numbers in every column but ``others``."""
        frame = frame.copy(deep=False)
        for position, dtype in enumerate(frame.dtypes):
            if position not in others and not (
                isinstance(dtype, np.dtype) and dtype.kind in "biuf"
            ):
                frame.isetitem(position, self._as_numbers(frame.iloc[:, position]))
        return frame

    def _as_numbers(self, column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if column.dtype.kind in "biuf":
            if not column.hasnans:
                return column.to_numpy(getattr(column.dtype, "numpy_dtype", None))
        elif column.notna().any() and pd.api.types.infer_dtype(column) not in NUMBER_KINDS:
            raise InputError(
                f"This {self.family} model takes {column.name!r} as numbers, but the table holds "
                "something else there. Encode the column as it was encoded for fitting."
            )
        return column.astype("Float64").to_numpy(np.float64, na_value=np.nan)


def as_category(column: pd.Series) -> pd.Series:
    """Freeze a column's categories, so that no batch infers its own."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object)
    return column.astype("category")
