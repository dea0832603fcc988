"""Train the good and the faulty versions of one table and family."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.inspection import permutation_importance

from benchmarks.gate.faults import FAULTS, Training, UnsuitedError
from benchmarks.gate.models import FAMILIES
from benchmarks.gate.tables import Table, generator

CALIBRATION_VERSIONS = 6
HARMLESS_VERSIONS = 18


@dataclass(frozen=True)
class Version:
    """A fitted model. ``blamed`` holds the features of its fault, if it has one."""

    name: str
    model: Any
    blamed: tuple[str, ...] = ()


def train(table: Table, family: str, name: str, ranked: Sequence[str] = ()) -> Version:
    """Fit one version on its own 80% of the rows. A fault's name plants that fault."""
    rng = generator(table.name, family, name)
    rows = np.sort(rng.permutation(len(table.X))[: len(table.X) * 4 // 5])
    X = table.X.iloc[rows].reset_index(drop=True)
    data = Training(table, rows, X, table.y[rows], ranked, rng)
    blamed = FAULTS[name](data) if name in FAULTS else ()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = FAMILIES[family](data.X, table.task, rng).fit(data.X, data.y)
    return Version(name, model, blamed)


def versions(table: Table, family: str) -> Iterator[Version]:
    """The good versions, then one version for each fault that suits the table."""
    first = train(table, family, "good 0")
    yield first
    for number in range(1, CALIBRATION_VERSIONS + HARMLESS_VERSIONS):
        yield train(table, family, f"good {number}")
    ranked = _ranked(first.model, table)
    for fault in FAULTS:
        with suppress(UnsuitedError):
            yield train(table, family, fault, ranked)


def _ranked(model: Any, table: Table) -> list[str]:
    """Features by importance, as scikit-learn sees it, so that whydrift picks no fault."""
    scoring = "r2" if table.task == "regression" else "neg_log_loss"
    found = permutation_importance(
        model, table.snapshot, table.snapshot_y, scoring=scoring, n_repeats=1, random_state=0
    )
    return list(table.X.columns[np.argsort(-found.importances_mean)])
