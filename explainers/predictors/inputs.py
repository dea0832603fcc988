"""A table as the last part of a model receives it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Array, Ints
from ..models.adapter import Adapter
from ..tables import column_arrays


@dataclass(frozen=True, eq=False)
class Inputs:
    """``data`` (a frame, an array or a sparse matrix) is what ``adapter`` predicts from.

    Each of its columns depends on one feature alone, the one at the position ``owners[column]``.
    """

    adapter: Adapter
    data: Any
    owners: Ints
    transformed: bool = False

    def path(self, name: str) -> str:
        return f"pipeline, {name}" if self.transformed else name

    def columns_of(self, position: int) -> Ints:
        return np.flatnonzero(self.owners == position)

    def assemble(self, rows: Ints, swaps: dict[int, Ints]) -> Any:
        """A copy of some rows, in which the swapped features come from their donors."""
        if sparse.issparse(self.data):
            return self._assemble_sparse(rows, swaps)
        if self._matrix is None:
            pairs = zip(self._columns, self.owners.tolist(), strict=True)
            return self._framed([_taken(column, swaps.get(owner, rows)) for column, owner in pairs])
        batch = np.empty((len(self.owners), len(rows)), self._matrix.dtype)
        for values, owner, out in zip(self._matrix, self.owners.tolist(), batch, strict=True):
            _taken(values, swaps.get(owner, rows), out)
        if isinstance(self.data, pd.DataFrame):
            return pd.DataFrame(batch.T, columns=self.data.columns, copy=False)
        return batch.T

    def _framed(self, columns: list[Any]) -> pd.DataFrame:
        # Without their dtype, pandas would infer a new one for columns of objects.
        kept = {
            position: pd.Series(values, dtype=object) if values.dtype == object else values
            for position, values in enumerate(columns)
        }
        frame = pd.DataFrame(kept, copy=False)
        frame.columns = self.data.columns
        return frame

    def _assemble_sparse(self, rows: Ints, swaps: dict[int, Ints]) -> Any:
        """Take each feature's piece of each row, and then join a row's pieces."""
        count = self._pieces.shape[0] // self.data.shape[0]
        donors = np.column_stack([swaps.get(position, rows) for position in range(count)])
        taken = self._pieces[(donors.astype(np.intp) * count + np.arange(count)).ravel()]
        joined = (taken.data, taken.indices, taken.indptr[::count].copy())
        batch = type(self.data)(joined, shape=(len(rows), len(self.owners)))
        batch.sort_indices()
        return batch

    @cached_property
    def _pieces(self) -> Any:
        """The sparse data with a line for each row and feature. Stored zeros stay stored."""
        stored, count = self.data.tocoo(), int(self.owners.max()) + 1
        lines = stored.row.astype(np.intp) * count + self.owners[stored.col]
        shape = (stored.shape[0] * count, stored.shape[1])
        return sparse.csr_matrix((stored.data, (lines, stored.col)), shape=shape)

    @cached_property
    def _matrix(self) -> Array | None:
        """The data as (columns, rows), where one plain dtype holds it all."""
        if isinstance(self.data, pd.DataFrame):
            dtype, *others = set(self.data.dtypes)
            if others or not isinstance(dtype, np.dtype) or dtype.kind not in "biuf":
                return None
        return np.asarray(self.data).T

    @cached_property
    def _columns(self) -> list[Any]:
        return column_arrays(self.data)


def _taken(values: Any, rows: Ints, out: Array | None = None) -> Any:
    if not isinstance(values, np.ndarray):
        return values.take(rows)
    if values.flags.c_contiguous:
        return values.take(rows, out=out, mode="clip")
    # For any other layout, take would first copy the whole column.
    return values[rows] if out is None else np.copyto(out, values[rows])
