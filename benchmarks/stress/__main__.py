"""Kill whydrift, fill its disk and race it, on SQLite and PostgreSQL. Exits 1 on any damage.

python -m benchmarks.stress [--kills 100] [--disks 20] [--rounds 20] [--database sqlite]
"""

import argparse
import gc
import io
import logging
import os
import random
import sys
import tempfile
import warnings
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

from tests.support.postgres import postgres_server
from tests.support.webhook import webhook
from whydrift.monitoring import telemetry

DATABASES = ["sqlite", "postgresql"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="for each database")
    parser.add_argument("--disks", type=int, default=20, help="full disks, for each database")
    parser.add_argument("--rounds", type=int, default=20, help="of 8 first starts, likewise")
    parser.add_argument("--database", choices=DATABASES, help="by default both")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    _isolate()

    from benchmarks.stress.job import new_home, prepare
    from benchmarks.stress.trials import RACERS, Trials

    damaged = False
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="whydrift-stress-")))
        steps = prepare(folder)
        # Once in this process, so that every fork finds all imported and compiled.
        with (
            webhook() as receiver,
            new_home(folder, "", receiver.url),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            for step in steps:
                step.work()
        gc.freeze()
        for database in [arguments.database] if arguments.database else DATABASES:
            server = stack.enter_context(postgres_server()) if database == "postgresql" else None
            new_database = server.new_database if server else str
            trials = Trials(folder, steps, new_database, random.Random(arguments.seed))
            trials.rehearse()
            trials.kill(arguments.kills)
            trials.fill_disks(arguments.disks)
            trials.race(arguments.rounds)
            done = trials.done
            print(
                f"{database}: {done['kills']} kills, {done['full disks']} full disks, "
                f"{done['rounds']} rounds of {RACERS} first starts: "
                f"{len(trials.problems)} problems",
                *trials.problems,
                sep="\n  ",
                flush=True,
            )
            damaged |= bool(trials.problems)
    return int(damaged)


def _isolate() -> None:
    """Forget the user's servers, and be as quiet as the command line."""
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_", "PREFECT_")):
            del os.environ[name]
    telemetry.switch_off()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    gc.set_threshold(500_000)


if __name__ == "__main__":
    sys.exit(main())
