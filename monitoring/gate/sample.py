"""The rows that a model is measured on, and digests that tell one table from another."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from whydrift.explainers import Model, Predictor
from whydrift.explainers.arrays import Ints
from whydrift.explainers.errors import InputError
from whydrift.explainers.importance import Scoring
from whydrift.explainers.seeding import sample_rows
from whydrift.explainers.tables import column_names, listing, target_table
from whydrift.monitoring.gate.plain import digest_of

#: A table with fewer rows, or labels, says too little to be judged.
MIN_ROWS = 10
MAX_SEGMENT_LEVELS = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """A table with its labels, weights and segment columns, all matched by position."""

    X: pd.DataFrame
    y: pd.DataFrame | None = None
    weights: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None

    @classmethod
    def read(
        cls, model: Model, X: Any, y: Any = None, weights: Any = None, segments: Any = None
    ) -> Self:
        """Take the caller's arguments. Weights and segments may name columns of ``X``."""
        frame = model.table(X)
        labels = None if y is None else _beside(frame, target_table(y), "y")
        return cls(
            frame,
            None if labels is None or labels.isna().all(axis=None) else labels,
            _beside(frame, _columns_named(frame, weights), "weights"),
            _beside(frame, _columns_named(frame, segments), "segments"),
        )

    def __len__(self) -> int:
        return len(self.X)

    @property
    def named(self) -> pd.DataFrame:
        """The table under the names that results use."""
        return self.X.set_axis(column_names(self.X), axis=1)

    @property
    def target(self) -> Any:
        return None if self.y is None else self.y.squeeze(axis=1)

    @property
    def weight(self) -> Any:
        return None if self.weights is None else self.weights.iloc[:, 0]

    def take(self, rows: Ints) -> Self:
        X, y, weights, groups = (
            None if part is None else part.iloc[rows].reset_index(drop=True)
            for part in (self.X, self.y, self.weights, self.groups)
        )
        return type(self)(X, y, weights, groups)

    def capped(self, limit: int, seed: int) -> Self:
        return self if len(self) <= limit else self.take(sample_rows(len(self), limit, seed))

    def scoring(self, predictor: Predictor, metric: str | None) -> Scoring | None:
        return None if self.y is None else Scoring(predictor, self.target, metric, self.weight)

    def segments(self) -> dict[str, Ints]:
        """The rows of each level of each segment column."""
        found = {}
        for name, column in () if self.groups is None else self.groups.items():
            codes, levels = pd.factorize(column)
            if len(levels) > MAX_SEGMENT_LEVELS:
                raise InputError(
                    f"The segment column {name!r} has {len(levels):,} levels. "
                    f"Group them into at most {MAX_SEGMENT_LEVELS}."
                )
            for code in np.unique(codes):
                level = levels[code] if code >= 0 else "missing"
                text = f"{level:.12g}" if isinstance(level, float) else level
                found[f"{name} = {text}"] = np.flatnonzero(codes == code)
        return dict(sorted(found.items()))

    def digest(self) -> str:
        """A digest of everything but the features."""
        parts = [
            None if part is None else sorted(_column_digest(column) for _, column in part.items())
            for part in (self.y, self.weights, self.groups)
        ]
        return digest_of([len(self), parts])

    def column_digests(self) -> dict[str, str]:
        return {name: _column_digest(column) for name, column in self.named.items()}


def _columns_named(frame: pd.DataFrame, given: Any) -> Any:
    """The columns of the frame that an argument names, or else the argument itself."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or len(names) == len(frame):
        return given
    if not all(isinstance(name, str) for name in names):
        return given
    if unknown := [name for name in names if name not in frame]:
        raise InputError(f"X has no column {listing(unknown)}. Pass the values themselves.")
    return frame[list(names)] if names else None


def _beside(frame: pd.DataFrame, values: Any, name: str) -> pd.DataFrame | None:
    if values is None:
        return None
    table = pd.DataFrame(values).reset_index(drop=True)
    if not table.shape[1]:
        return None
    if len(table) != len(frame):
        raise InputError(
            f"{name} has {len(table):,} values, but X has {len(frame):,} rows. "
            "Pass one for each row."
        )
    return table


def _column_digest(column: pd.Series) -> str:
    """Equal for the same values in any type: 1, 1.0 and "1", or float32 and float64."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        codes, levels = pd.factorize(column)
        texts = [str(level) for level in levels]
        values = np.append(pd.to_numeric(texts, errors="coerce"), np.nan)
        if np.isnan(values[:-1]).any():
            return digest_of([texts, hashlib.sha256(codes.astype("<i8").tobytes()).hexdigest()])
        values = values[codes]
    with np.errstate(over="ignore"):
        narrow = np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4")
    return hashlib.sha256(narrow.tobytes()).hexdigest()
