"""What the commands that reach verdicts share: progress, the outbox, and plots on disk."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whydrift.flows import console

if TYPE_CHECKING:
    from whydrift.monitoring.checking.steps import Runner
    from whydrift.monitoring.workspace import Workspace


@contextmanager
def showing_steps(description: str, steps: int | None = None) -> Iterator["Runner"]:
    """Run steps directly, naming each on a progress bar."""
    with console.progress(description, steps) as advance:

        def run(name: str, step: Callable[[], Any]) -> Any:
            advance(f"{description}: {name}")
            return step()

        yield run


@contextmanager
def delivering_alerts(workspace: "Workspace") -> Iterator[None]:
    """Drain the outbox after the block, also if MLflow was down or nothing was new."""
    from whydrift.monitoring.checking.outbox import drain

    workspace.record  # noqa: B018 - a dead database is then named once, and at once
    try:
        yield
    finally:
        for problem in drain(workspace):
            console.note(problem, "yellow")


def save_plot(workspace: "Workspace", png: bytes, asked: Path | None, name: str) -> Path:
    """Write a plot where it was asked for, or else under the home."""
    path = asked or workspace.config.home / "plots" / f"{file_name(name)}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png)
    return path


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)[-60:]
