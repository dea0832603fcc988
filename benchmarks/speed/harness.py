"""Time two ways of doing one job, in turns, after checking that they give the same answer."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

#: Each side runs again until it has had this long, or this many runs. Its best run counts.
PATIENCE_SECONDS = 1.0
MOST_RUNS = 7


@dataclass(frozen=True)
class Case:
    """Both sides start from the fitted model and the table, and keep nothing between runs."""

    job: str
    setting: str
    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    #: Raises unless our answer, the first argument, agrees with the peer's.
    agree: Callable[[Any, Any], None]
    #: The least speed-up that is aimed at.
    target: float
    #: Seconds under which the target counts as met, whatever the peer takes.
    enough: float = 0


@dataclass(frozen=True)
class Timing:
    first: float
    ours: float
    theirs: float


def measure(case: Case, clock: Callable[[], float], peer_is_warm: bool) -> Timing:
    """Our first call, which loads or compiles kernels, is reported apart. A peer's very first
    call may do the same, so it does not count either."""
    first, ours = timed(case.ours, clock)
    peer_first, theirs = timed(case.theirs, clock)
    case.agree(ours, theirs)
    del ours, theirs
    our_times = [timed(case.ours, clock)[0]]
    their_times = [peer_first if peer_is_warm else timed(case.theirs, clock)[0]]
    for _ in range(MOST_RUNS - 1):
        for times, call in ((their_times, case.theirs), (our_times, case.ours)):
            if sum(times) < PATIENCE_SECONDS:
                times.append(timed(call, clock)[0])
    return Timing(first, min(our_times), min(their_times))


def timed(call: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    gc.collect()
    start = clock()
    answer = call()
    return clock() - start, answer
