"""``whydrift run``."""

import typer

from whydrift.flows import console
from whydrift.flows.commands import _reading as reading
from whydrift.flows.commands._options import Json, Overrides
from whydrift.flows.commands._running import Dask, Fresh, Models, Retrain, configured


def command(
    models: Models = None,
    fresh: Fresh = None,
    retrain: Retrain = None,
    dask: Dask = None,
    overrides: Overrides = None,
    as_json: Json = False,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    date_format: reading.DateFormat = None,
    missing: reading.Missing = None,
) -> None:
    """Run the Prefect flow once, over every version that lacks a current verdict."""
    from whydrift.flows.launch import run_once
    from whydrift.monitoring.workspace import Workspace

    options = configured(
        fresh,
        retrain,
        dask,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        date_format=date_format,
        missing=missing,
    )
    with options, Workspace() as workspace:
        sweep = run_once(workspace, list(dict.fromkeys(models or ())), overrides)
    if as_json:
        console.emit_json(sweep.to_dict())
    else:
        sweep.show()
    sweep.show_notes()
    raise typer.Exit(sweep.exit_status)
