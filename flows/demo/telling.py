"""What the demo shows at the end: the verdicts, the alert, and where to look next."""

import shlex
import shutil
import sys
from pathlib import Path

from rich.padding import Padding

from whydrift.flows import console, views
from whydrift.flows.demo.story import Played
from whydrift.monitoring.alerts import wording
from whydrift.monitoring.config import sqlite_url


def tell(played: Played) -> None:
    _, harmless, faulty = played.sweep.outcomes
    console.show("")
    views.show_outcome(harmless, brief=True)
    console.show("")
    views.show_outcome(faulty)
    if alert := faulty.alert:
        console.show(
            "",
            console.text("The alert, which WHYDRIFT_ALERT_URLS would send to your team", "bold"),
            Padding(console.text(f"{wording.title(alert)}\n{wording.body(alert)}"), (0, 0, 0, 2)),
        )

    home = _nearby(played.home)
    whydrift = f"WHYDRIFT_HOME={shlex.quote(str(home))} {_program('whydrift')}"
    store = shlex.quote(sqlite_url(home / "mlflow.db"))
    console.show("", console.text("Look further", "bold"))
    for label, line in (
        ("The report", str(_nearby(played.report))),
        ("The plots", "  ".join(str(_nearby(path)) for path in played.plots)),
        ("MLflow", f"{_program('mlflow')} ui --backend-store-uri {store}"),
        ("The gate", f"{whydrift} check {played.model} --version 3"),
        ("One row", f"{whydrift} explain {played.model} --version 3 --row 0"),
    ):
        console.show(console.text(f"  {label:<12}", "dim") + console.text(line))


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _program(name: str) -> str:
    """How to call a program of this environment, which need not be on the PATH."""
    installed = Path(sys.executable).with_name(name)
    if shutil.which(name) == str(installed) or not installed.exists():
        return name
    return shlex.quote(str(_nearby(installed)))
