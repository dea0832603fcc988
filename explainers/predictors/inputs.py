"""A table as the last part of a model receives it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Array, Ints
from ..models.adapter import Adapter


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
            columns = {
                position: column.take(swaps.get(owner, rows))
                for position, (owner, column) in enumerate(
                    zip(self.owners, self._columns, strict=True)
                )
            }
            return self._framed(columns)
        batch = np.empty((len(self.owners), len(rows)), self._matrix.dtype)
        for values, owner, out in zip(self._matrix, self.owners, batch, strict=True):
            values.take(swaps.get(owner, rows), out=out, mode="clip")
        if isinstance(self.data, pd.DataFrame):
            return pd.DataFrame(batch.T, columns=self.data.columns, copy=False)
        return batch.T

    def _framed(self, columns: dict[int, Any]) -> pd.DataFrame:
        # Without their dtype, pandas would infer a new one for columns of objects.
        kept = {
            position: pd.Series(values, dtype=object) if values.dtype == object else values
            for position, values in columns.items()
        }
        frame = pd.DataFrame(kept, copy=False)
        frame.columns = self.data.columns
        return frame

    def _assemble_sparse(self, rows: Ints, swaps: dict[int, Ints]) -> Any:
        groups = [(self.columns_of(position), donors) for position, donors in swaps.items()]
        groups.append((np.flatnonzero(~np.isin(self.owners, list(swaps))), rows))
        parts = [self.data[:, columns][donors] for columns, donors in groups]
        order = np.argsort(np.concatenate([columns for columns, _ in groups]))
        return sparse.hstack(parts, format="csr")[:, order].sorted_indices()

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
        return [
            column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
            for _, column in self.data.items()
        ]
