"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A name in the MLflow model registry.")
]
Version = Annotated[
    str | None,
    typer.Option("--version", metavar="N|@ALIAS", help="The version; by default the newest."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a setting of the check, such as repeats=10."
    ),
]
Baseline = Annotated[
    str | None,
    typer.Option(
        "--baseline",
        metavar="N|@ALIAS",
        help="Compare with this version; by default the last approved, else the pinned one.",
    ),
]


def _png(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".png":
        raise typer.BadParameter("the plot is a PNG, so its name must end in .png.")
    return path


Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE.png", callback=_png, help="By default it goes in the home."),
]
