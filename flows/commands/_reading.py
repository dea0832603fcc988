"""The options of the commands that read a table."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from whydrift.monitoring.snapshots import ReadOptions


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading the table")


Table = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="CSV, TSV, Parquet or Excel; or a database URL, with --query."
    ),
]
Query = Annotated[str | None, _option("--query", "SQL", "The SELECT that gives the table.")]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The sheet of a workbook.")]
Encoding = Annotated[str | None, _option("--encoding", "NAME", "If not UTF-8, such as cp1252.")]
Decimal = Annotated[str | None, _option("--decimal", ".|,", "The decimal mark.")]
DateFormat = Annotated[str | None, _option("--date-format", "FORMAT", "Such as %d/%m/%Y.")]
Missing = Annotated[
    list[str] | None, _option("--missing", "TEXT", "A spelling of a missing value. Repeatable.")
]
Text = Annotated[
    list[str] | None, _option("--text", "COLUMN", "A column to read as text. Repeatable.")
]


def read_options(**given: Any) -> "ReadOptions":
    """Gather the options above. Those not given keep the reader's defaults."""
    from whydrift.monitoring.snapshots import ReadOptions

    chosen: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in given.items()
        if value not in (None, [])
    }
    return ReadOptions(**chosen)
