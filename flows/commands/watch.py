"""``whydrift watch``."""

from typing import Annotated

import typer

from whydrift.flows.commands import _reading as reading
from whydrift.flows.commands._options import Overrides
from whydrift.flows.commands._running import Dask, Fresh, Models, Retrain, configured


def command(
    cron: Annotated[str, typer.Option(metavar="EXPR", help="When to run, such as '0 * * * *'.")],
    models: Models = None,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="The schedule's zone.")] = "UTC",
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="Of the local server; by default 4200, if free."
        ),
    ] = None,
    fresh: Fresh = None,
    retrain: Retrain = None,
    dask: Dask = None,
    overrides: Overrides = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    date_format: reading.DateFormat = None,
    missing: reading.Missing = None,
) -> None:
    """Run the flow on a schedule, on your Prefect server or on a local one."""
    from whydrift.flows.watching import watch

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
    with options:
        watch(list(dict.fromkeys(models or ())), overrides, cron, timezone, port)
