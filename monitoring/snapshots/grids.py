"""Find the table in a grid of text cells, which may also hold a title and empty rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.names import name_key

TITLE_ROWS = 50
EMPTY = "The file is empty. Export the table again, with its header."
_TOTALS = {"total", "totals", "grandtotal", "sum"}


@dataclass(frozen=True)
class Cells:
    """A table as its source gave it. The index counts rows from 1, below the header."""

    frame: pd.DataFrame
    typed: bool  # whether the source tells text from numbers, and missing from "NA"
    separator: str = ","
    unread: tuple[str, ...] = ()  # columns that were not asked for, and could be passed over


def find_header(head: Iterable[Any], keys: set[str]) -> tuple[int, tuple[int, bool]]:
    """The first row that names the most wanted columns and is not mostly blank, and its fit."""
    rows = [
        [name_key(cell) for cell in row if pd.notna(cell) and str(cell).strip()] for row in head
    ]
    width = max(map(len, rows), default=0)
    fits = [(len(keys.intersection(row)), 2 * len(row) > width) for row in rows] or [(0, False)]
    return fits.index(max(fits)), max(fits)


def below_header(grid: pd.DataFrame, keys: set[str]) -> pd.DataFrame:
    """The rows under the header, by its names. A null in the grid marks a row that ended early."""
    if grid.empty:
        raise InputError(EMPTY)
    position, _ = find_header(grid.head(TITLE_ROWS).to_numpy(object), keys)
    header = grid.iloc[position]
    body = grid.iloc[position + 1 :]
    body = _without_blank_rows(body.set_axis(pd.RangeIndex(1, len(body) + 1)))
    limits.check_shape(len(body), header.count())

    names = header.fillna("").str.strip()
    named = (names != "").to_numpy()
    short = body.loc[:, named].iloc[:, -1:].isna().any(axis=1)
    long = (body.loc[:, header.isna().to_numpy()].fillna("") != "").any(axis=1)
    if (ragged := short | long).any():
        row = ragged.idxmax()
        raise InputError(
            f"Row {row:,} below the header has {'fewer' if short[row] else 'more'} cells than the "
            "header. Remove it if it is a note, or mend its quotes and separators."
        )
    for _, cells in body.iloc[:, :3].items() if len(body) else ():
        if name_key(cells.iloc[-1]) in _TOTALS and (cells == cells.iloc[-1]).sum() == 1:
            raise InputError("The last row is a total, not a case. Remove it.")
    return body.loc[:, named].set_axis(list(names[named]), axis=1)


def _without_blank_rows(body: pd.DataFrame) -> pd.DataFrame:
    blank = body.index
    for column in body:  # the first column or two rule out nearly every row
        blank = blank[body[column].loc[blank].fillna("").str.strip() == ""]
        if blank.empty:
            return body
    return body.drop(blank)
