"""Run once the first steps of a Pipeline, where they treat each column by itself."""

from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Bools, Ints
from ..models.adapter import Adapter
from ..models.families import adapter_for
from .inputs import Inputs

#: scikit-learn's transformers whose every output column depends on one input column. Trying a
#: transformer on data could miss a rare interaction, so only these are trusted.
COLUMN_WISE = {
    "Binarizer", "GenericUnivariateSelect", "KBinsDiscretizer", "MaxAbsScaler", "MinMaxScaler",
    "MissingIndicator", "OneHotEncoder", "OrdinalEncoder", "PowerTransformer",
    "QuantileTransformer", "RFE", "RFECV", "RobustScaler", "SelectFdr", "SelectFpr",
    "SelectFromModel", "SelectFwe", "SelectKBest", "SelectPercentile", "SequentialFeatureSelector",
    "SimpleImputer", "SplineTransformer", "StandardScaler", "TargetEncoder", "VarianceThreshold",
}  # fmt: skip


def transform_once(adapter: Adapter, frame: pd.DataFrame) -> Inputs | None:
    """The table after the column-wise steps, with the rest of the model; None if there are none."""
    if _sklearn_name(adapter.source) != "Pipeline":
        return None
    steps = _flattened(adapter.source)
    head = list(takewhile(_is_column_wise, steps[:-1]))
    tail = steps[len(head) :]
    if not head and len(tail) > 1:
        return None

    def transform(rows: pd.DataFrame) -> Any:
        data = rows if hasattr(adapter.source, "feature_names_in_") else rows.to_numpy()
        for step in head:
            data = step.transform(data)
        return data.tocsr() if sparse.issparse(data) else data

    from sklearn.pipeline import make_pipeline

    data = transform(frame.copy())
    rest = adapter_for(tail[0] if len(tail) == 1 else make_pipeline(*tail))
    probe = _telling_rows(data)
    # Shift half of the features at a time by one row. An output moves exactly when its own
    # feature does, so the halves in which it moves spell that feature's position in binary.
    bits = max(1, (frame.shape[1] - 1).bit_length())
    shifted = np.arange(frame.shape[1])[:, None] >> np.arange(bits + 1) & 1
    swaps = {
        position: np.concatenate([np.roll(probe, bit) for bit in pattern])
        for position, pattern in enumerate(shifted)
    }
    whole = Inputs(adapter, frame, np.arange(frame.shape[1]))
    probed = transform(whole.assemble(np.tile(probe, bits + 1), swaps))
    *halves, still = (_rows(probed, k * len(probe), len(probe)) for k in range(bits + 1))
    owners = sum(_differs(half, still) * 2**bit for bit, half in enumerate(halves))
    return Inputs(rest, data, np.asarray(owners), transformed=True)


def _sklearn_name(step: Any) -> str:
    return type(step).__name__ if type(step).__module__.startswith("sklearn.") else ""


def _flattened(step: Any) -> list[Any]:
    if _sklearn_name(step) == "Pipeline":
        return [leaf for _, inner in step.steps for leaf in _flattened(inner)]
    return [] if step is None or isinstance(step, str) else [step]


def _is_column_wise(step: Any) -> bool:
    name = _sklearn_name(step)
    if name in ("ColumnTransformer", "FeatureUnion"):
        parts = step.transformers_ if name == "ColumnTransformer" else step.transformer_list
        return all(_is_column_wise(leaf) for part in parts for leaf in _flattened(part[1]))
    if name == "FunctionTransformer":
        return step.func is None or (isinstance(step.func, np.ufunc) and not step.func.signature)
    return name in COLUMN_WISE


def _telling_rows(data: Any) -> Ints:
    """A few rows among which every column that varies at all does so."""
    if sparse.issparse(data):
        return np.unique([np.ravel(data.argmin(axis=0)), np.ravel(data.argmax(axis=0))])
    if isinstance(data, pd.DataFrame):
        codes = (pd.factorize(column, use_na_sentinel=False)[0] for _, column in data.items())
        return np.unique([0, *(np.argmax(column > 0) for column in codes)])
    return np.unique(np.append(_unequal(data, data[:1]).argmax(axis=0), 0))


def _rows(data: Any, start: int, count: int) -> Any:
    part = data[start : start + count]
    return part.to_numpy(object, na_value=None) if isinstance(part, pd.DataFrame) else part


def _unequal(one: Any, other: Any) -> Bools:
    return np.asarray((one != other) & ~(pd.isna(one) & pd.isna(other)))


def _differs(one: Any, other: Any) -> Bools:
    """Which columns differ anywhere."""
    if sparse.issparse(one):
        one, other = one.copy(), other.copy()
        for matrix in (one, other):
            matrix.data = np.nan_to_num(matrix.data, nan=np.finfo(np.float32).max)
        return np.asarray(np.ravel((one != other).sum(axis=0)) > 0)
    return np.asarray(_unequal(one, other).any(axis=0))
