"""``whydrift overview``."""

from pathlib import Path
from typing import Annotated

import typer

from whydrift.flows import console
from whydrift.flows.commands._options import Json
from whydrift.flows.commands.report import DAMAGED


def command(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The page. Its reports go in a folder beside it.")
    ] = Path("overview.html"),
    versions: Annotated[
        int,
        typer.Option(min=1, max=12, metavar="N", help="Report this many versions of each model."),
    ] = 3,
    as_json: Json = False,
) -> None:
    """Write a static page on all models: status, open alerts, and drift over versions."""
    from whydrift.monitoring.reports import write_overview
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace, console.progress("Writing the overview") as advance:
        written = write_overview(workspace, out, versions=versions, announce=advance)
    for damage in written.damage:
        console.note(damage, "red")
    if as_json:
        console.emit_json(
            {
                "path": str(written.path),
                "models": written.models,
                "reports": [str(path) for path in written.reports],
                "damage": written.damage,
            }
        )
    else:
        folder = f", and its reports in {written.reports[0].parent}" if written.reports else ""
        console.show(f"Wrote {written.path}{folder}")
    if written.damage:
        raise typer.Exit(DAMAGED)
