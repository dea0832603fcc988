"""Compiled kernels, and the threads that run them.

Kernels release the interpreter lock and run on plain threads. Unlike numba's own thread pools,
these are safe after a fork and when several callers, such as Prefect tasks, run at once.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# In a kernel, indexing by an unsigned number spares the test for a negative index.
unsigned = np.uint32
Position: TypeAlias = int | np.uint32


def kernel(function: Function) -> Function:
    """Compile on first use. The code is kept beside the source, or else in the user's cache."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # With nowhere to write, every process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy"))


def borrowing(function: Function) -> Function:
    """As ``inline``, for a function that creates no array, not even a view.

    It then need not count references to its arguments, which costs more than a short loop.
    """
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy", _nrt=False))


def thread_count() -> int:
    """The cores available, or fewer if NUMBA_NUM_THREADS or OMP_NUM_THREADS say so."""
    asked = [os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS")]
    limits = [int(value) for value in asked if value.isdigit() and int(value) > 0]
    return min(limits, default=int(numba.config.NUMBA_NUM_THREADS))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=f"whydrift-{process}")


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order, with only a few items in flight. The function must not use the pool itself."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    pool = _pool(threads, os.getpid())
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > threads:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_blocks(
    function: Callable[[int, int], object], total: int, block: int, most: int | None = None
) -> None:
    """Call ``function(start, stop)`` on the threads, in whole blocks of about ``most`` in all."""
    blocks = -(-total // (block * 2 * thread_count()))
    share = block * max(1, min(blocks, (most or total) // block))
    starts = range(0, total, share)
    deque(parallel_map(lambda start: function(start, min(start + share, total)), starts), 0)
