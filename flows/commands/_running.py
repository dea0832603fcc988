"""The options that ``run`` and ``watch`` share."""

import json
import os
from contextlib import AbstractContextManager
from typing import Annotated, Any

import typer

from whydrift.monitoring.environment import environment

Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="[MODEL]...", help="By default, all that have a snapshot."),
]
Fresh = Annotated[
    str | None,
    typer.Option(
        "--fresh", metavar="PATH", help="Also check fresh data: a file, folder or quoted glob."
    ),
]
Retrain = Annotated[
    str | None,
    typer.Option(
        "--retrain", metavar="FLOW/DEPLOYMENT", help="Start this deployment after a failure."
    ),
]
Dask = Annotated[
    str | None,
    typer.Option("--dask", metavar="N|ADDRESS", help="Explain on N local workers, or a cluster."),
]


def configured(
    fresh: str | None, retrain: str | None, dask: str | None, **reading: Any
) -> AbstractContextManager[None]:
    """Hand options to the flow as variables: Prefect would store parameters, secrets and all."""
    from whydrift.explainers.errors import InputError

    if retrain is not None and not all(retrain.partition("/")):
        raise InputError("Write --retrain as FLOW/DEPLOYMENT, as `prefect deployment ls` shows it.")
    given = {"WHYDRIFT_FRESH_DATA": fresh, "WHYDRIFT_RETRAIN": retrain, "WHYDRIFT_DASK": dask}
    if reading := {name: value for name, value in reading.items() if value}:
        if not (fresh or os.environ.get("WHYDRIFT_FRESH_DATA")):
            raise InputError("The options for reading a table need fresh data. Add --fresh PATH.")
        given["WHYDRIFT_FRESH_OPTIONS"] = json.dumps(reading)
    return environment({name: value for name, value in given.items() if value is not None})
