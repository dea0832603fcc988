"""``whydrift run``."""

from typing import Annotated

import typer

from whydrift.flows import console
from whydrift.flows.commands._options import Json, Overrides


def command(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="By default, all that have a snapshot."),
    ] = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Run the Prefect flow once, over every version that lacks a current verdict."""
    from whydrift.flows import views
    from whydrift.flows.launch import run_once
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        sweep = run_once(workspace, list(dict.fromkeys(models or ())), overrides)
    for problem in dict.fromkeys(sweep.problems.values()):
        console.note(f"Error: {problem}", "red")
    if as_json:
        console.emit_json(sweep.to_dict())
    elif sweep.outcomes:
        console.show(views.outcomes_table(sweep.outcomes), "", *views.sweep_notes(sweep.outcomes))
    elif not sweep.problems:
        console.show("Nothing is new: every version has a current verdict.")
    raise typer.Exit(sweep.exit_status)
