"""A short, seeded `make stress`. It forks, so it gets a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.postgres import find_programs


@pytest.mark.skipif(sys.platform != "linux", reason="it forks a process that has threads")
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_kills_full_disks_and_races_lose_and_double_nothing(database):
    if database == "postgresql":
        find_programs()
    sizes = ["--kills", "12", "--disks", "5", "--rounds", "1", "--database", database]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.stress", *sizes],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12 kills, 5 full disks, 1 rounds of 8 first starts: 0 problems" in done.stdout
