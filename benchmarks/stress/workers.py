"""Forked workers, and the mishaps that befall them. A fork spares each one seconds of imports."""

import itertools
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import psutil
import sqlalchemy as sa

Work = Callable[[], int]
HANG_SECONDS = 600
_FILE_EVENTS = {"os.mkdir", "os.rename", "os.remove", "socket.connect"}
_WRITE_MARK = "\x01"


@dataclass(frozen=True)
class Mishap:
    """``at`` counts CPU seconds for a timed kill; otherwise writes to files and databases."""

    kind: Literal["timed kill", "aimed kill", "full disk", "count writes"]
    at: float = 0


@dataclass(frozen=True)
class Ending:
    code: int
    output: str
    seconds: float
    writes: int

    @property
    def killed(self) -> bool:
        return self.code == -signal.SIGKILL


def run(work: Work, mishap: Mishap | None = None, workers: int = 1) -> list[Ending]:
    """Do the work in several processes that start at the same moment."""
    gate, opener = os.pipe()
    started = []
    for _ in range(workers):
        reader, writer = os.pipe()
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            os.close(opener)
            _work(work, mishap, gate, writer)
        os.close(writer)
        started.append((pid, reader))
    os.close(gate)
    os.close(opener)
    if mishap and mishap.kind == "timed kill":
        _kill_after(started[0][0], mishap.at)
    return [_wait(pid, reader) for pid, reader in started]


def _work(work: Work, mishap: Mishap | None, gate: int, output: int) -> NoReturn:
    code = 70
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        signal.alarm(HANG_SECONDS)
        if mishap and mishap.kind != "timed kill":
            _before_each_write(_striker(mishap))
        os.read(gate, 1)
        code = work()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(code)


def _striker(mishap: Mishap) -> Callable[[], None]:
    writes = itertools.count()

    def strike() -> None:
        if mishap.kind == "count writes":
            os.write(1, _WRITE_MARK.encode())
        elif next(writes) != mishap.at:
            return
        elif mishap.kind == "full disk":  # from now on, every write to a file fails
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        else:
            os.kill(os.getpid(), signal.SIGKILL)

    return strike


def _before_each_write(strike: Callable[[], None]) -> None:
    def on_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _FILE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            strike()

    def on_statement(connection: Any, cursor: Any, statement: str, *_: Any) -> None:
        if not statement.lstrip().upper().startswith(("SELECT", "PRAGMA", "SET", "BEGIN")):
            strike()

    sys.addaudithook(on_file)
    sa.event.listen(sa.Engine, "before_cursor_execute", on_statement)
    sa.event.listen(sa.Engine, "commit", lambda _: strike())


def _kill_after(pid: int, seconds: float) -> None:
    # By CPU time, so that the moments spread over the work however busy the machine is.
    process = psutil.Process(pid)
    while process.status() != psutil.STATUS_ZOMBIE and sum(process.cpu_times()[:2]) < seconds:
        time.sleep(0.005)
    os.kill(pid, signal.SIGKILL)


def _wait(pid: int, reader: int) -> Ending:
    with os.fdopen(reader, errors="replace") as pipe:
        output = pipe.read()
    _, status, usage = os.wait4(pid, 0)
    return Ending(
        os.waitstatus_to_exitcode(status),
        output.replace(_WRITE_MARK, ""),
        usage.ru_utime + usage.ru_stime,
        output.count(_WRITE_MARK),
    )
