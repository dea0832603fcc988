"""Whether a snapshot is independent of the rows that a model was trained on."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from whydrift.monitoring.snapshots.options import kind_of

# Where this many rows have a twin anyway, a leak of some more cannot be told from chance.
_MOST_TWINS = 0.2
_NUMERIC = ("number", "integer", "boolean")


@dataclass(frozen=True)
class Overlap:
    """How many of the snapshot's rows are also training rows, and how many chance explains."""

    status: Literal["independent", "overlapping", "inconclusive"]
    rows: int
    expected: float
    training_rows: int

    @property
    def beyond_chance(self) -> int | None:
        """The rows that chance does not explain; None if that cannot be told."""
        if self.status == "overlapping":
            return math.ceil(self.rows - self.expected)
        return 0 if self.status == "independent" else None

    def __str__(self) -> str:
        if not self.rows:
            return f"Verified: no row is among the {self.training_rows:,} training rows."
        finding = {
            "independent": "Verified",
            "overlapping": "Not independent, so scores will flatter the model",
            "inconclusive": "Not verified, since many of the training rows are equal",
        }[self.status]
        return (
            f"{finding}: {self.rows:,} of the rows are among the {self.training_rows:,} training "
            f"rows, where chance explains about {self.expected:,.0f}."
        )


def find_overlap(frame: pd.DataFrame, training: pd.DataFrame) -> Overlap:
    """Compare two tables on the columns of ``training``.

    Equal rows also occur by chance. An independent row has a twin in the training table about as
    often as a training row has one among the others, unless training rows were copied on purpose,
    as in oversampling. So the twins within the snapshot must bear that rate out.
    """
    ours, theirs = _row_hashes(frame[training.columns]), _row_hashes(training)
    shared = int(ours.isin(theirs).sum())
    chance = min(float(theirs.duplicated(keep=False).mean()), len(theirs) * _most_alike(ours))
    expected = chance * len(ours)
    # Twins come in pairs, and both tables are samples.
    error = math.sqrt(2 * expected * (1 - chance) * (1 + len(ours) / len(theirs)))
    if shared > expected + 3 * error:
        return Overlap("overlapping", shared, expected, len(theirs))
    if shared and (chance > _MOST_TWINS or shared < expected - 3 * error):
        return Overlap("inconclusive", shared, expected, len(theirs))
    return Overlap("independent", shared, expected, len(theirs))


def _most_alike(rows: pd.Series) -> float:
    """An upper bound on the chance that two rows of this population are equal."""
    counts = rows.value_counts()
    pairs = float((counts * (counts - 1)).sum()) / 2
    return (pairs + 3 * math.sqrt(pairs) + 3) / max(math.comb(len(rows), 2), 1)


def _row_hashes(frame: pd.DataFrame) -> pd.Series:
    # In single precision, a row still matches itself after a spreadsheet has cut its digits.
    with np.errstate(over="ignore"):
        columns = {
            name: column.astype("float32" if kind_of(column.dtype) in _NUMERIC else "str")
            for name, column in frame.items()
        }
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)
