"""The categories that the encoders inside a scikit-learn model were fitted with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd


def fitted_levels(step: Any, names: Sequence[str]) -> dict[str, tuple[Any, ...]]:
    """By column name. ``names`` are the columns that reach this step."""
    levels: dict[str, tuple[Any, ...]] = {}
    if hasattr(step, "steps"):
        for _, inner in step.steps:
            levels = fitted_levels(inner, names) | levels
            try:
                renamed = list(inner.get_feature_names_out())
            except (AttributeError, ValueError):
                break
            # Only an imputer hands on the user's own values; it may drop or add columns.
            if type(inner).__name__ != "SimpleImputer" or len(renamed) < len(names):
                break
    elif hasattr(step, "transformers_"):
        for _, inner, columns in step.transformers_:
            levels |= fitted_levels(inner, _selected(names, columns))
    elif getattr(step, "_preprocessor", None) is not None:  # Histogram boosting's own encoder.
        levels = fitted_levels(step._preprocessor, names)
    elif hasattr(step, "categories_"):
        for name, known in zip(names, step.categories_, strict=False):
            levels[name] = tuple(pd.Series(known, dtype=object).dropna())
    return levels


def _selected(names: Sequence[str], columns: Any) -> list[str]:
    index = pd.Series(names, index=names)
    if isinstance(columns, slice):
        by_name = isinstance(columns.start, str) or isinstance(columns.stop, str)
        return list(index.loc[columns] if by_name else index.iloc[columns])
    chosen = np.atleast_1d(columns)
    return list(index.iloc[chosen] if chosen.dtype.kind in "biu" else map(str, chosen))
