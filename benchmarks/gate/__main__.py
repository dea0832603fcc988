"""Run the gate's benchmark: ``python -m benchmarks.gate [--data DIR]``."""

import argparse
import sys
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.gate.judging import judged
from benchmarks.gate.models import FAMILIES
from benchmarks.gate.summary import summary
from benchmarks.gate.tables import SOURCES, SYNTHETIC
from benchmarks.gate.trials import trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the public tables; otherwise synthetic ones")
    parser.add_argument("--tuning", action="store_true", help="use the tables that set the limits")
    parser.add_argument("--cache", type=Path, help="keep the profiles here, and reuse them")
    parser.add_argument("--csv", type=Path, help="also write every result to this file")
    usual = [name for name in FAMILIES if name != "network"]
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=usual)
    options = parser.parse_args()

    public = [name for name, source in SOURCES.items() if source.held_out != options.tuning]
    tables = public if options.data else list(SYNTHETIC)
    rows = []
    for table, family in product(tables, options.families):
        print(f"{table}, {family}", file=sys.stderr)
        found = trials(table, family, options.data, options.cache)
        rows += [{"table": table, "family": family, **each} for each in judged(found)]
    results = pd.DataFrame(rows)
    if options.csv:
        results.to_csv(options.csv, index=False)
    print(f"Planted faults on {', '.join(tables)}.", *summary(results), sep="\n\n")


if __name__ == "__main__":
    main()
