"""Run the speed benchmarks: ``python -m benchmarks.speed [--data FOLDER] [PART ...]``."""

import argparse
import os
import time
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks.speed.harness import measure

# Each is a module with `cases(tables)`.
PARTS = [
    "importance",
    "curves",
    "surfaces",
    "purification",
    "shapley",
    "lime",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--data", type=Path, help="a folder of the public tables")
    parser.add_argument("--threads", type=int, default=1, help="for both sides")
    parser.add_argument("--only", default="", help="text that a case's job or setting holds")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):  # read when each is first imported
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    warnings.simplefilter("ignore")

    from benchmarks.speed.tables import Tables

    tables = Tables(options.data)
    origin = "Public tables, but for 'wide'" if options.data else "Synthetic tables"
    print(f"{origin}; {options.threads} thread(s); seconds.\n")
    print("| Job | Setting | Peer | Peer's time | Ours | First call | Speed-up | Target |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    clock = time.process_time if options.cpu_time else time.perf_counter
    warm: set[tuple[str, str]] = set()
    for part in options.parts or PARTS:
        for case in import_module(f"benchmarks.speed.{part}").cases(tables):
            if options.only not in f"{case.job} {case.setting}":
                continue
            took = measure(case, clock, (part, case.peer) in warm)
            warm.add((part, case.peer))
            gain = took.theirs / took.ours
            target = f"{case.target:g}x" + (f" or {case.enough:g} s" if case.enough else "")
            met = gain >= case.target or took.ours < case.enough
            print(
                f"| {case.job} | {case.setting} | {case.peer} | {took.theirs:.3f} "
                f"| {took.ours:.3f} | {took.first:.2f} | {gain:.1f}x "
                f"| {target}{'' if met else ', missed'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
