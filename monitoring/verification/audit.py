"""The whole verification, in order: the heads kept elsewhere, the chain, then the files."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from whydrift.monitoring.record import Head, schema
from whydrift.monitoring.verification.anchors import anchored_runs, witnesses_in
from whydrift.monitoring.verification.evidence import verify_evidence
from whydrift.monitoring.verification.links import Witness, verify_chain
from whydrift.monitoring.verification.problems import Problem
from whydrift.monitoring.verification.replaying import verify_by_replay
from whydrift.monitoring.workspace import Workspace


@dataclass(frozen=True)
class Audit:
    """``checked`` counts what was looked at, by kind; the first problem has the lowest entry."""

    head: Head
    problems: list[Problem]
    checked: dict[str, int]
    notes: list[str] = field(default_factory=list)


def verify(
    workspace: Workspace,
    *,
    heads: Sequence[Head] = (),
    chain_only: bool = False,
    model: str | None = None,
    since: int = 0,
    replay: int | None = None,
) -> Audit:
    """Verify the whole chain, and the files of one model or all, from entry ``since`` on.

    If all of that holds, the verdict at entry ``replay`` is reached again and compared.
    """
    record = workspace.record
    witnesses, notes = [Witness(head, "the head that was given") for head in heads], []
    if chain_only:
        notes.append("Neither MLflow's heads nor any file was looked at.")
    elif _has_mlflow(workspace):
        # Before the chain is read, so that a check that ends meanwhile is no cut-off tail.
        runs = anchored_runs(workspace)
        cited = {row["run_id"] for row in record.ledger.rows(sa.select(schema.verdicts.c.run_id))}
        kept, foreign = witnesses_in(runs, record.origin(), cited)
        witnesses += kept
        if foreign:
            notes.append(
                f"{foreign} MLflow runs hold heads of another record, or of an earlier one."
            )
    head, problems = verify_chain(record, witnesses)
    checked = {"entries": head.entry, "heads": len(witnesses)}
    if problems and not chain_only:
        notes.append("No file was looked at, since the recorded hashes cannot be trusted.")
    elif not chain_only:
        counts, problems = verify_evidence(workspace, model, since)
        checked |= counts
    if replay is not None and not problems:
        problems = verify_by_replay(workspace, replay)
        checked["replays"] = 1
    vouched = max((witness.head.entry for witness in witnesses), default=0)
    if not problems and vouched < head.entry:
        notes.append(
            f"No outside head vouches for the entries from {vouched + 1} on. Keep the head above, "
            "and pass it as --head next time."
        )
    return Audit(head, problems, checked, notes)


def _has_mlflow(workspace: Workspace) -> bool:
    # Asking an embedded MLflow that was never used would spend seconds on creating it.
    config = workspace.config
    return bool(config.tracking_uri) or (config.home / "mlflow.db").exists()
