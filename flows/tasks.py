"""Plain functions as Prefect tasks, from which no row or secret reaches Prefect."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import State, task
from prefect.cache_policies import NO_CACHE

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.failures import UnavailableError, describe
from whydrift.monitoring.record import RecordError

P = ParamSpec("P")
T = TypeVar("T")

OUTAGES = (UnavailableError, RecordError)
# By default Prefect hashes every argument, and may store every result.
UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}


def _is_outage(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, OUTAGES)


# A server may come back. A model that will not load will not load a second later either.
RETRIED: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": [1, 3],
    "retry_condition_fn": _is_outage,
}


def discreet(function: Callable[P, T]) -> Callable[P, T]:
    """Let errors out in our words alone: Prefect stores their text, and logs their causes."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            kind = next((kind for kind in OUTAGES if isinstance(error, kind)), WhydriftError)
            problem = kind(describe(error))
        raise problem

    return guarded


def as_task(name: str, step: Callable[[], T]) -> T:
    """Run a step of a check as a named task. It has no arguments, so Prefect sees no table."""

    @task(name=name, task_run_name=name, **UNCACHED)
    @discreet
    def run_step() -> T:
        return step()

    result: T = run_step()
    return result
