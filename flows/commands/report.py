"""``whydrift report``."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json, ModelName

if TYPE_CHECKING:
    from whydrift.monitoring.record import StoredVerdict
    from whydrift.monitoring.workspace import Workspace

DAMAGED = 2


def command(
    model: ModelName,
    version: Annotated[
        str | None, typer.Option(metavar="N|@ALIAS", help="By default the newest that was checked.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An .html, .pdf or .zip; by default MODEL-vN.html."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Report the latest check of fresh data instead.")
    ] = False,
    entry: Annotated[
        int | None,
        typer.Option(metavar="N", help="Report the verdict at this entry of the record."),
    ] = None,
    log: Annotated[bool, typer.Option(help="Log the HTML to the check's MLflow run.")] = True,
    as_json: Json = False,
) -> None:
    """Write the audit report on a verdict, as a page, a PDF or a bundle."""
    from whydrift.monitoring.reports import write_report
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace, console.progress("Writing the report"):
        stored = _verdict(workspace, model, version, fresh, entry)
        written = write_report(workspace, stored.entry, out or _file_name(stored), log=log)
    for warning in written.warnings:
        console.note(warning, "yellow")
    for damage in written.damage:
        console.note(damage, "red")
    if as_json:
        console.emit_json(
            {
                "path": str(written.path),
                "model": stored.model,
                "version": stored.version,
                "status": stored.status,
                "entry": stored.entry,
                "head": str(written.head),
                "damage": written.damage,
            }
        )
    else:
        console.show(f"Wrote {written.path}", console.text(f"Head: {written.head}", "dim"))
    if written.damage:
        raise typer.Exit(DAMAGED)


def _verdict(
    workspace: "Workspace", model: str, version: str | None, fresh: bool, entry: int | None
) -> "StoredVerdict":
    from whydrift.monitoring.reports import latest_entry

    if entry is None:
        number = _number(workspace, model, version)
        entry = latest_entry(workspace.record, model, number, fresh=fresh)
    elif version is not None or fresh:
        raise InputError("--entry names one verdict. Leave --version and --fresh out.")
    for stored in workspace.record.verdicts.history(model):
        if stored.entry == entry:
            return stored
    raise InputError(f"Entry {entry} of the record is no verdict on {model!r}. Check the number.")


def _number(workspace: "Workspace", model: str, version: str | None) -> int | None:
    """A number needs no MLflow, so a version that was deleted there still has its report."""
    if version is None:
        return None
    return (
        int(version) if version.isdecimal() else workspace.registry.resolve(model, version).number
    )


def _file_name(stored: "StoredVerdict") -> Path:
    name = re.sub(r"\W+", "-", stored.model).strip("-")[:60] or "model"
    version = "" if stored.version is None else f"-v{stored.version}"
    fresh = f"-fresh-{stored.entry}" if stored.kind == "window" else ""
    return Path(f"{name}{version}{fresh}.html")
