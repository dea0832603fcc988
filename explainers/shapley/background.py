"""The explained rows and the background, as positions in one table."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import InputError
from ..models import Model
from ..models.adapter import take_columns
from ..tables import as_frame, column_names


def row_positions(rows: Any, count: int) -> Ints:
    """Check positions among so many rows; None stands for all. Negative ones count from the end."""
    if rows is None or isinstance(rows, slice):
        rows = np.arange(count)[rows or slice(None)]
    positions = np.atleast_1d(rows)
    if positions.dtype == bool and positions.shape == (count,):
        positions = np.flatnonzero(positions)
    if not positions.size:
        raise InputError("No row was chosen. Pass the position of at least one as rows.")
    if positions.ndim != 1 or positions.dtype.kind not in "iu":
        raise InputError("rows must be positions in X: whole numbers, such as [0, 5].")
    if len(outside := positions[(positions < -count) | (positions >= count)]):
        raise InputError(
            f"X has {count:,} rows, so there is none at position {outside[0]}. Pass positions "
            f"from 0 to {count - 1}, not labels of the index."
        )
    return (positions.astype(np.int64) % count).astype(np.int32)


def with_background(
    model: Model, frame: pd.DataFrame, background: Any, by_name: bool
) -> pd.DataFrame:
    """The prepared rows, followed by the background's, with the same columns and categories."""
    names = column_names(frame)
    if isinstance(background, pd.Series):
        background = background.to_frame().T.infer_objects()
    elif isinstance(background, np.ndarray | list | tuple):
        background = np.atleast_2d(background)
    try:
        other = as_frame(background, names, model.adapter.absent)
        if not by_name and other.shape[1] == len(names):
            other = other.set_axis(frame.columns, axis=1)
        other = model.prepare(take_columns(other, names))
    except InputError as error:
        raise InputError(f"The background cannot be used. {error}") from error
    columns = [_joined(frame.iloc[:, j], other.iloc[:, j]) for j in range(len(names))]
    return pd.concat(columns, axis=1).set_axis(frame.columns, axis=1)


def _joined(own: pd.Series, other: pd.Series) -> pd.Series:
    if isinstance(own.dtype, pd.CategoricalDtype):
        # The explained rows keep their codes, which some models read instead of the names.
        seen = pd.Index(other.dropna().unique().tolist())
        own = own.cat.add_categories(seen[~seen.isin(own.cat.categories)])
        codes = np.append(own.cat.codes, own.cat.categories.get_indexer(other.astype(object)))
        return pd.Series(pd.Categorical.from_codes(codes, dtype=own.dtype))
    if own.dtype != other.dtype:
        own, other = _in_one_dtype(own, other)
    return pd.concat([own, other], ignore_index=True)


def _in_one_dtype(own: pd.Series, other: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The explained rows' dtype if it holds the background's values, and else floats."""
    if own.isna().all() and other.dtype.kind not in "biu":  # Gaps alone say nothing of a type.
        return own.astype(other.dtype), other
    try:
        with np.errstate(invalid="ignore"):
            cast = other.astype(own.dtype)
        if own.dtype.kind not in "biu" or cast.astype(float).equals(other.astype(float)):
            return own, cast
    except (TypeError, ValueError):
        pass
    try:
        return own.astype(float), other.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The column {own.name!r} holds {own.dtype} in X, but {other.dtype} in the "
            "background. Give both the same type."
        ) from error
