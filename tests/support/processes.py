"""Commands as processes of their own, and waiting for what they do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PATIENCE_SECONDS = 300


def program(name):
    """A command of the environment that the tests run in."""
    return str(Path(sys.executable).with_name(name))


def until(condition, *watched):
    """What ``condition`` gives once it is true. Fails at once if a watched process has ended."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        output = "\n".join(process.log.read_text() for process in watched)
        assert all(process.poll() is None for process in watched), output
        assert time.monotonic() < deadline, output
        time.sleep(0.3)
    return result


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def running(command, log, variables=(), cwd=None):
    """Run a command for the length of the block. Its output goes to the file ``.log``."""
    with log.open("w") as output:
        process = psutil.Popen(
            [program(command[0]), *map(str, command[1:])],
            cwd=cwd or log.parent,
            env={**os.environ, "PYTHONUNBUFFERED": "1", **dict(variables)},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    process.log = log
    try:
        yield process
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
