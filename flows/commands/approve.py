"""``whydrift approve``: sign a version off, which makes it the baseline."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console
from whydrift.flows.commands._options import Json, ModelName

if TYPE_CHECKING:
    from whydrift.monitoring.record import StoredVerdict
    from whydrift.monitoring.workspace import Workspace


def command(
    model: ModelName,
    version: Annotated[str, typer.Option(metavar="N|@ALIAS", help="The version to approve.")],
    reason: Annotated[str, typer.Option(help="Why. It is kept in the record.")],
    as_json: Json = False,
) -> None:
    """Sign a version off, and make it the baseline."""
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        record = workspace.record
        found = workspace.registry.resolve(model, version)
        assert found.number is not None
        with workspace.registry.fetch(found) as artifact:
            sha256 = artifact.sha256
        approval = record.decisions.approve(model, found.number, reason, artifact_hash=sha256)
        keep_head(workspace, record.verdicts.latest(model, found.number))
        head = record.head()
    if as_json:
        console.emit_json({**asdict(approval), "head": str(head)})
        return
    console.show(f"{approval.actor} approved {found.label}. It is now the baseline.")
    if approval.override:
        message = f"This is recorded as an override: its verdict was {approval.verdict_status}."
        console.show(console.text(message, "bold yellow"))
    elif approval.verdict is None:
        console.show(console.text("It has never been checked, and the record says so.", "yellow"))


def keep_head(workspace: "Workspace", verdict: "StoredVerdict | None") -> None:
    """Let a verdict's MLflow run vouch for a decision on it. The decision stands either way."""
    from whydrift.monitoring.verification.anchors import anchor

    if verdict is None or verdict.run_id is None:
        return
    try:
        anchor(workspace, verdict.run_id)
    except WhydriftError as error:
        console.note(f"The record's head was not copied to MLflow. {error}", "yellow")
