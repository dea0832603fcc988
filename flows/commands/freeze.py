"""``whydrift freeze``."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from whydrift.flows import console
from whydrift.flows.commands import _reading as reading
from whydrift.flows.commands._options import Json, ModelName

if TYPE_CHECKING:
    from whydrift.monitoring.snapshots import Frozen


def _column(name: str, help: str) -> Any:
    return typer.Option(name, metavar="COLUMN", help=help)


def command(
    model: ModelName,
    file: reading.Table,
    target: Annotated[str, _column("--target", "The column that the model predicts.")],
    keep: Annotated[
        list[str] | None, _column("--keep", "Keep this for later versions too. Repeatable.")
    ] = None,
    segment: Annotated[
        list[str] | None, _column("--segment", "Check within each of its groups. Repeatable.")
    ] = None,
    weight: Annotated[str | None, _column("--weight", "Sample weights.")] = None,
    time: Annotated[str | None, _column("--time", "Each row's date, for windows.")] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="SCORER", help="A scikit-learn scorer, such as roc_auc.")
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class to explain, of two.")
    ] = None,
    training: Annotated[
        str | None, typer.Option(metavar="FILE", help="Training rows, to verify independence.")
    ] = None,
    accept_changes: Annotated[
        bool,
        typer.Option("--accept-changes", help="Freeze a table that breaks the previous suite."),
    ] = False,
    as_json: Json = False,
    query: reading.Query = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    date_format: reading.DateFormat = None,
    missing: reading.Missing = None,
    text: reading.Text = None,
) -> None:
    """Validate a table, and freeze it as the snapshot that every version is explained on."""
    from whydrift.monitoring.snapshots import Roles, freeze_model
    from whydrift.monitoring.workspace import Workspace

    roles = Roles(target, (), tuple(keep or ()), tuple(segment or ()), weight, time)
    options = reading.read_options(
        query=query,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        date_format=date_format,
        missing=missing,
        text=text,
    )
    with Workspace() as workspace, console.progress("Reading and validating the table"):
        frozen = freeze_model(
            workspace,
            model,
            file,
            roles,
            metric=metric,
            positive=positive,
            training=training,
            accept_changes=accept_changes,
            options=options,
        )
        location = workspace.snapshots.location(frozen.snapshot.hash)
    for note in frozen.notes:
        console.note(note, "yellow")
    if as_json:
        summary = {"model": model, "snapshot": frozen.snapshot.hash, "rows": frozen.snapshot.rows}
        console.emit_json(summary | {"location": location} | frozen.details())
    else:
        _show(model, frozen, location)


def _show(model: str, frozen: "Frozen", location: str) -> None:
    snapshot, roles = frozen.snapshot, frozen.snapshot.roles
    unlabelled = snapshot.y.isna().sum()
    left_out = f", {unlabelled:,} without a label and so left out of scores" if unlabelled else ""
    facts = {
        "Rows": f"{snapshot.rows:,}{left_out}",
        "Features": f"{len(roles.features):,}",
        "Target": snapshot.target,
        "Positive class": snapshot.positive,
        "Metric": snapshot.metric,
        "Also kept": ", ".join(roles.keep) or None,
        "Segments": ", ".join(roles.segments) or None,
        "Weight": roles.weight,
        "Time": roles.time,
        "Suite": f"{len(snapshot.suite):,} expectations, all met",
        "Accepted changes": "\n".join(frozen.changes) or None,
        "Independence": frozen.overlap or "Not verified. Give the training rows with --training.",
    }
    console.show(
        console.text(f"Froze snapshot {snapshot.hash[:12]} of {model}.", "bold"),
        console.facts((name, value) for name, value in facts.items() if value is not None),
        console.text(location, "dim"),
    )
