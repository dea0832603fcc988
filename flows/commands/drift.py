"""``whydrift drift``."""

from typing import Annotated

import typer

from whydrift.flows import console
from whydrift.flows.commands import _reading as reading
from whydrift.flows.commands._finishing import delivering_alerts, save_plot, showing_steps
from whydrift.flows.commands._options import Json, ModelName, Overrides, Plot


def command(
    model: ModelName,
    file: reading.Table,
    version: Annotated[
        str | None,
        typer.Option(metavar="N|@ALIAS", help="By default @champion, or else the baseline."),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Split the rows by this; by default the snapshot's."),
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="PERIOD", help="Hour, day, week, month, quarter or year.")
    ] = None,
    plot: Plot = None,
    overrides: Overrides = None,
    as_json: Json = False,
    query: reading.Query = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    date_format: reading.DateFormat = None,
    missing: reading.Missing = None,
) -> None:
    """Check a version on fresh data, with or without labels, against the snapshot."""
    from whydrift.flows import views
    from whydrift.monitoring.checking.fresh import FreshData, check_window, version_in_use
    from whydrift.monitoring.checking.settings import read_settings
    from whydrift.monitoring.workspace import Workspace

    options = reading.read_options(
        query=query,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        date_format=date_format,
        missing=missing,
    )
    fresh, drawn = FreshData(file, options, time, every), None
    with Workspace() as workspace, delivering_alerts(workspace):
        settings = read_settings(workspace.config, overrides)
        registry = workspace.registry
        served = registry.resolve(model, version) if version else version_in_use(workspace, model)
        with showing_steps(f"Checking {served.label}") as run:
            outcome = check_window(workspace, served, fresh, settings, run=run)
        run_id, windows = outcome.stored.run_id, outcome.evidence.extras.get("windows", [])
        if png := (windows and run_id and workspace.runs.read(run_id, "windows.png")):
            drawn = save_plot(workspace, png, plot, f"{model}-windows")
    if plot and not drawn:
        console.note("There is no plot: it needs a time column. Name one with --time.", "yellow")

    if as_json:
        console.emit_json(outcome.to_dict() | {"windows": windows, "plot": drawn and str(drawn)})
    else:
        views.show_outcome(outcome)
        if drawn:
            console.show("", f"The windows are plotted in {drawn}")
    raise typer.Exit(outcome.exit_status())
