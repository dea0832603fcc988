"""Checks on the tables and names that callers pass in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .arrays import Array
from .errors import InputError

MOST_SPARSE_CELLS = 250_000_000


def as_frame(table: Any, names: Sequence[str] | None = None, absent: float = 0.0) -> pd.DataFrame:
    """A frame with a plain index. An array's columns take ``names``, or else x0, x1 and so on.

    ``absent`` stands where a sparse matrix stores nothing.
    """
    if not isinstance(table, pd.DataFrame) and hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if sparse.issparse(table):
        table = _dense(table, absent)
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = pd.DataFrame(table)
    if isinstance(table, pd.DataFrame):
        frame = table.reset_index(drop=True)
    else:
        frame = _frame_of_array(table, names)
    if frame.empty:
        raise InputError(
            f"The table is empty ({len(frame)} rows, {frame.shape[1]} columns). "
            "Pass the rows that the model should be explained on."
        )
    twice = [name for name, count in Counter(column_names(frame)).items() if count > 1]
    if twice := [name for name in twice if names is None or name in names]:
        raise InputError(
            f"The table has more than one column named {listing(twice)}. "
            "Give each column a name of its own."
        )
    return frame


def _dense(matrix: Any, absent: float) -> Array:
    if matrix.shape[0] * matrix.shape[1] > MOST_SPARSE_CELLS:
        raise InputError(
            f"The sparse matrix has {matrix.shape[0]:,} rows of {matrix.shape[1]:,} columns, and "
            f"is explained as a dense one, of at most {MOST_SPARSE_CELLS:,} cells. Pass fewer "
            "rows, or a Pipeline with the columns from before their encoding."
        )
    if absent == 0:
        return np.asarray(matrix.toarray())
    stored = matrix.tocsr().tocoo()
    values = np.full(matrix.shape, absent, np.result_type(matrix.dtype, np.float32))
    values[stored.row, stored.col] = stored.data
    return values


def _frame_of_array(table: Any, names: Sequence[str] | None) -> pd.DataFrame:
    # NumPy would turn the numbers of a list into text, if it holds any text.
    values = np.asarray(table, object if isinstance(table, list | tuple) else None)
    if values.ndim != 2:
        raise InputError(
            f"X has shape {values.shape}. Pass a DataFrame, or an array of rows by features."
        )
    if names is not None and len(names) != values.shape[1]:
        raise InputError(
            f"X has {values.shape[1]} columns, but the model was fitted on {len(names)}. "
            f"Pass these columns, in this order: {listing(names)}."
        )
    columns = list(names or made_up_names(values.shape[1]))
    return pd.DataFrame(values, columns=columns, copy=False).infer_objects()


def target_table(y: Any) -> pd.DataFrame:
    """The true values, with a column for each target."""
    if not isinstance(y, pd.Series | pd.DataFrame) and hasattr(y, "to_pandas"):
        y = y.to_pandas()
    if np.ndim(y) not in (1, 2):
        raise InputError("y must hold the true values, one for each row of X, not a column's name.")
    return pd.DataFrame(y)


def made_up_names(width: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(width))


def as_array(frame: pd.DataFrame) -> Array:
    """A frame's values, with NaN for every missing number."""
    dtypes = set(frame.dtypes)
    numeric = all(dtype.kind in "biuf" for dtype in dtypes)
    if numeric and any(not isinstance(dtype, np.dtype) or dtype.kind == "b" for dtype in dtypes):
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(frame.to_numpy())


def column_arrays(frame: pd.DataFrame) -> list[Any]:
    """Each column's own array, without the cost of a Series around it. Not to be written to."""
    return list(frame._iter_column_arrays())


def column_names(frame: pd.DataFrame) -> tuple[str, ...]:
    """The names that results use for a frame's columns."""
    return tuple(map(str, frame.columns.tolist()))


def chosen_features(asked: Any, known: Sequence[str]) -> tuple[str, ...]:
    """The features that a caller asked for, by name or position; all of them for None."""
    if asked is None:
        return tuple(known)
    names = []
    for feature in [asked] if isinstance(asked, str | int) else asked:
        if str(feature) in known:
            names.append(str(feature))
        elif isinstance(feature, int | np.integer) and 0 <= feature < len(known):
            names.append(known[int(feature)])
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
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.kind in "OSU"
    return dtype == np.dtype(object) or isinstance(dtype, pd.StringDtype)


def in_order(labels: Iterable[Any]) -> list[Any]:
    """Labels sorted as scikit-learn sorts classes; numbers before text, if there are both."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def listing(names: Iterable[Any], most: int = 8) -> str:
    """Names for a message, quoted and cut short."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
