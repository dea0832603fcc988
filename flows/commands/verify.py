"""``whydrift verify``: was the record, or anything that it vouches for, changed?"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json

if TYPE_CHECKING:
    from whydrift.monitoring.record import Record
    from whydrift.monitoring.verification.audit import Audit

MOST_SHOWN = 10


def command(
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="Look at this model's files alone.")
    ] = None,
    head: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTRY:HASH", help="A head from a report, which the chain must hold."),
    ] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="Also reach a verdict again, and compare.")
    ] = False,
    version: Annotated[
        int | None, typer.Option(metavar="N", help="Replay this version's latest verdict.")
    ] = None,
    entry: Annotated[int | None, typer.Option(help="Replay the verdict at this entry.")] = None,
    since: Annotated[int, typer.Option(help="Look at the files cited from this entry on.")] = 0,
    chain_only: Annotated[
        bool, typer.Option("--chain-only", help="Read the database alone: no MLflow, no files.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that nothing in the record was changed. Exits 1 if it was."""
    from whydrift.monitoring.record import Head
    from whydrift.monitoring.verification.audit import verify
    from whydrift.monitoring.workspace import Workspace

    heads = [Head.parse(text) for text in head or ()]
    with Workspace() as workspace, console.progress("Verifying"):
        if model is not None and model not in workspace.record.snapshots.models():
            raise InputError(f"The record has nothing on a model {model!r}. Check the name.")
        if entry is None and (replay or version is not None):
            entry = _latest_entry(workspace.record, model, version)
        audit = verify(
            workspace, heads=heads, chain_only=chain_only, model=model, since=since, replay=entry
        )
    if as_json:
        console.emit_json(
            {
                "status": "fail" if audit.problems else "pass",
                "head": str(audit.head),
                "checked": audit.checked,
                "problems": [asdict(problem) for problem in audit.problems],
                "notes": audit.notes,
            }
        )
    else:
        _show(audit)
    if audit.problems:
        raise typer.Exit(1)


def _latest_entry(record: "Record", model: str | None, version: int | None) -> int:
    if model is None:
        raise InputError("Say which verdict to replay: MODEL --version N, or --entry N.")
    verdicts = record.verdicts.history(model, version, "version")
    if not verdicts:
        raise InputError(f"There is no such verdict on {model!r}. Run `whydrift check` first.")
    return verdicts[-1].entry


def _show(audit: "Audit") -> None:
    if audit.problems:
        first, *others = audit.problems
        console.show(console.text(f"The record does not hold. First wrong: {first}", "bold red"))
        console.show(*(f"  also {problem}" for problem in others[:MOST_SHOWN]))
        if len(others) > MOST_SHOWN:
            console.show(f"  and {len(others) - MOST_SHOWN:,} more; --json lists them")
    else:
        headline = "The record is intact." if audit.head.entry else "The record is empty."
        console.show(console.text(headline, "bold green"))
    counts = ", ".join(f"{kind} {count:,}" for kind, count in audit.checked.items())
    console.show(f"Checked: {counts}", f"Head: {audit.head}")
    console.show(*(console.text(note, "dim") for note in audit.notes))
