"""How the explainers' time and memory grow: ``python -m benchmarks.growth [METHOD ...]``.

The tables are synthetic. Each job runs in a process of its own, whose peak memory includes the
libraries, the model and the table.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from xgboost import XGBClassifier

from benchmarks.speed.tables import Source, synthetic
from whydrift import explainers

Method = Callable[[Any, Any, Any], Any]

#: Each is run on 100,000 and 1,000,000 rows by 50 features, and on 10,000 by 50 and by 500.
GROWING: dict[str, Method] = {
    "importance": explainers.permutation_importance,
    "ale": lambda model, X, y: explainers.ale(model, X),
    "a2d2e": lambda model, X, y: explainers.a2d2e(model, X),
    "pdp": lambda model, X, y: explainers.partial_dependence(model, X),
}
#: Each is run on 100,000 rows by 50 features.
BOUNDED: dict[str, Method] = {
    "tree": lambda model, X, y: explainers.shap_values(model, X),
    "path_dependent": lambda model, X, y: explainers.shap_values(model, X, method="path_dependent"),
    "kernel": lambda model, X, y: explainers.shap_values(model, X, method="kernel", rows=range(20)),
    "lime": lambda model, X, y: explainers.lime(model, X, range(20)),
    "ale_2d": lambda model, X, y: explainers.ale_2d(model, X, [("x1", "x2"), ("x0", "x3")]),
    "purify": lambda model, X, y: explainers.purify(model, X),
}
METHODS = GROWING | BOUNDED
TRAINING_ROWS = 5_000


def run(name: str, rows: int, features: int) -> tuple[float, float]:
    """Seconds, and the process's peak in GB."""
    X, y = synthetic(rows, Source(None, "y", 2, features), 0)
    model = XGBClassifier(n_estimators=100, max_depth=6, max_bin=64, colsample_bytree=40 / features)
    model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    METHODS[name](model, X[:1000], y[:1000])
    start = time.perf_counter()
    METHODS[name](model, X, y)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(name: str, rows: int, features: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run, name, rows, features).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help=f"any of {', '.join(METHODS)}; all by default")
    print("XGBoost, 100 trees of depth 6, on synthetic tables; seconds.\n")
    print("| Method | 10,000 x 50 | x 500 | Growth | 100,000 x 50 | 1,000,000 | Growth | Peak GB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in parser.parse_args().methods or METHODS:
        if name in BOUNDED:
            seconds, peak = alone(name, 100_000, 50)
            print(f"| {name} | | | | {seconds:.2f} | | | {peak:.2f} |", flush=True)
            continue
        narrow, wide = alone(name, 10_000, 50)[0], alone(name, 10_000, 500)[0]
        short, (long, peak) = alone(name, 100_000, 50)[0], alone(name, 1_000_000, 50)
        print(
            f"| {name} | {narrow:.2f} | {wide:.2f} | {wide / narrow:.1f}x "
            f"| {short:.2f} | {long:.1f} | {long / short:.1f}x | {peak:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
