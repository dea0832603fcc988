"""Checks on the tables and names that callers pass in."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .errors import InputError


def as_frame(table: Any, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A frame with a plain index. An array's columns take ``names``, or else x0, x1 and so on."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if isinstance(table, pd.DataFrame):
        frame = table.reset_index(drop=True)
    else:
        frame = _frame_of_array(table.toarray() if sparse.issparse(table) else table, names)
    if frame.empty:
        raise InputError(
            f"The table is empty ({len(frame)} rows, {frame.shape[1]} columns). "
            "Pass the rows that the model should be explained on."
        )
    labels = pd.Index(column_names(frame))
    if labels.has_duplicates:
        raise InputError(
            f"The table has more than one column named {listing(labels[labels.duplicated()])}. "
            "Give each column a name of its own."
        )
    return frame


def _frame_of_array(table: Any, names: Sequence[str] | None) -> pd.DataFrame:
    values = np.asarray(table)
    if values.ndim != 2:
        raise InputError(
            f"X has shape {values.shape}. Pass a DataFrame, or an array of rows by features."
        )
    if names is not None and len(names) != values.shape[1]:
        raise InputError(
            f"X has {values.shape[1]} columns, but the model was fitted on {len(names)}. "
            f"Pass these columns, in this order: {listing(names)}."
        )
    columns = names or [f"x{position}" for position in range(values.shape[1])]
    return pd.DataFrame(values, columns=list(columns), copy=False).infer_objects()


def column_names(frame: pd.DataFrame) -> tuple[str, ...]:
    """The names that results use for a frame's columns."""
    return tuple(map(str, frame.columns))


def chosen_features(asked: Any, known: Sequence[str]) -> tuple[str, ...]:
    """The features that a caller asked for, by name or position; all of them for None."""
    if asked is None:
        return tuple(known)
    names = []
    for feature in [asked] if isinstance(asked, str | int) else asked:
        if str(feature) in known:
            names.append(str(feature))
        elif isinstance(feature, int | np.integer) and 0 <= feature < len(known):
            names.append(known[feature])
        else:
            raise InputError(
                f"The model has no feature {feature!r}. Choose among {listing(known)}."
            )
    if not names:
        raise InputError("No feature was chosen. Name at least one, or pass None for all.")
    return tuple(dict.fromkeys(names))


def require_count(name: str, value: Any, least: int, most: int) -> int:
    """Check that an argument is a whole number within its limits."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def is_text(column: pd.Series) -> bool:
    """Whether a column holds plain strings or other Python objects."""
    return column.dtype == object or isinstance(column.dtype, pd.StringDtype)


def listing(names: Iterable[Any], most: int = 8) -> str:
    """Names for a message, quoted and cut short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
