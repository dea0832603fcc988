"""Fresh data: false alarms on random parts of one table, and two tables that really drift.

Run it as ``python -m benchmarks.gate.fresh --data DIR``.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.gate.models import FAMILIES
from benchmarks.gate.summary import rate, table
from benchmarks.gate.tables import SOURCES, SYNTHETIC, generator, load
from whydrift.monitoring import Verdict, compare_windows

#: The rows of the fresh window; None takes a half.
SIZES = (None, 200, 30)
REAL_DRIFT = {
    "bank_marketing": ("contact_month", "2008", "2010"),
    "bike_sharing_hourly": ("timestamp", "2011", "2012"),
}


def random_parts(name: str, data: Path | None, draws: int) -> Iterator[tuple[str, str]]:
    rows, rng = load(name, data), generator(name, "windows")
    model = FAMILIES["boosted"](rows.X, rows.task, rng).fit(rows.X, rows.y)
    X, y = rows.snapshot, rows.snapshot_y
    for size in SIZES * draws:
        order = rng.permutation(len(X))
        old, new = order[: len(X) // 2], order[len(X) // 2 :][:size]
        verdict = compare_windows(model, X.iloc[old], X.iloc[new], y[old], y[new])
        yield f"{size} rows" if size else "a half", verdict.status


def real_drift(name: str, data: Path) -> Iterator[Verdict]:
    """Train on part of the earlier year; judge the later one without labels, then with them."""
    source, (time, before, after) = SOURCES[name], REAL_DRIFT[name]
    frame = pd.read_parquet(data / f"{name}.parquet")
    year, y = frame[time].astype(str).str[:4], frame[source.target]
    if source.task != "regression":
        y = pd.Series(pd.factorize(y, sort=True)[0])
    X = frame.drop(columns=[source.target, *source.unused, "year"], errors="ignore")
    X = X.astype(dict.fromkeys(X.columns.difference(X.select_dtypes("number").columns), "category"))
    rng = generator(name, "drift")
    fitted = (year == before) & (rng.random(len(X)) < 0.7)
    old, new = (year == before) & ~fitted, year == after
    model = FAMILIES["boosted"](X, source.task, rng).fit(X[fitted], y[fitted])
    yield compare_windows(model, X[old], X[new])
    yield compare_windows(model, X[old], X[new], y[old], y[new])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the public tables; otherwise synthetic ones")
    parser.add_argument("--draws", type=int, default=10, help="windows of each size, per table")
    options = parser.parse_args()
    for name in REAL_DRIFT if options.data else ():
        unlabelled, labelled = real_drift(name, options.data)
        print(f"{name}, without labels: {unlabelled}\n\n{name}, with labels: {labelled}\n")
    names = SOURCES if options.data else SYNTHETIC
    found = [each for name in names for each in random_parts(name, options.data, options.draws)]
    by_size = pd.DataFrame(found, columns=["size", "status"]).groupby("size", sort=False).status
    rows = (
        [size, str(len(status)), rate(status.isin(["fail", "error"])), rate(status != "pass")]
        for size, status in by_size
    )
    print(table(["Fresh window", "Draws", "Failed", "Warned or failed"], rows))


if __name__ == "__main__":
    main()
