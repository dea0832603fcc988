"""How a sequence runs its steps: directly, under a progress bar, or as Prefect tasks."""

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Runner(Protocol):
    def __call__(self, name: str, step: Callable[[], T]) -> T:
        """Run a step and return its result. A step may safely be run again after an error."""


def directly(name: str, step: Callable[[], T]) -> T:
    return step()
