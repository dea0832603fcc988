"""``whydrift waive``: let one finding stand for a while without blocking."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json, ModelName
from whydrift.flows.commands.approve import keep_head

if TYPE_CHECKING:
    from whydrift.monitoring.record import Record, StoredVerdict


def command(
    model: ModelName,
    version: Annotated[int, typer.Option(metavar="N", help="The version with the finding.")],
    reason: Annotated[str, typer.Option(help="Why. It is kept in the record.")],
    feature: Annotated[str | None, typer.Option(help="The finding's feature.")] = None,
    check: Annotated[str | None, typer.Option(help="The finding's check.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who answers for it meanwhile.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Its last day, in UTC, or an ISO time.")
    ] = None,
    all_versions: Annotated[
        bool, typer.Option("--all-versions", help="Cover the finding in other versions too.")
    ] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="End a waiver now.")] = False,
    as_json: Json = False,
) -> None:
    """Let one finding stand until a date. After that it blocks again."""
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        record = workspace.record
        verdicts = [record.verdicts.latest(model, version, kind) for kind in ("version", "window")]
        if withdraw:
            in_force = record.decisions.waivers_in_force(model, version)
            choices = [(row.check_name, row.feature, row.version) for row in in_force]
            owner, expires_at = owner or workspace.config.actor, None
        elif owner and until:
            scope = None if all_versions else version
            choices = [(*pair, scope) for pair in _findings(record, verdicts)]
            expires_at = _expiry(until)
        else:
            raise InputError("A waiver needs an --owner and an expiry, --until.")
        what = f"{model} version {version} has no such {'waiver' if withdraw else 'finding'}"
        written = [
            record.decisions.waive(
                model, scope, *finding, owner=owner, expires_at=expires_at, reason=reason
            )
            for finding, scope in _chosen(choices, check, feature, what)
        ]
        keep_head(workspace, verdicts[0] or verdicts[1])
    waiver = written[0]
    name = _name(waiver.check_name, waiver.feature)
    if as_json:
        console.emit_json(asdict(waiver))
    elif withdraw:
        console.show(f"The waiver of {name} is withdrawn. Check again to get the new verdict.")
    else:
        console.show(
            f"Waived {name} until {waiver.expires_at:%Y-%m-%d %H:%M} UTC, owned by "
            f"{waiver.owner}. Check again to get the new verdict."
        )


def _findings(
    record: "Record", verdicts: Sequence["StoredVerdict | None"]
) -> list[tuple[str, str | None]]:
    return [
        (finding.check, finding.feature)
        for stored in verdicts
        if stored is not None
        for finding in record.verdicts.load(stored.entry).verdict.findings
        if finding.status != "error"
    ]


def _chosen(
    choices: Sequence[tuple[str, str | None, int | None]],
    check: str | None,
    feature: str | None,
    no_such: str,
) -> list[tuple[tuple[str, str | None], int | None]]:
    """The one finding that the options single out, with each scope that it is offered in."""
    fitting = [
        ((its_check, its_feature), scope)
        for its_check, its_feature, scope in dict.fromkeys(choices)
        if check in (None, its_check) and feature in (None, its_feature)
    ]
    if len({finding for finding, _ in fitting}) == 1:
        return fitting
    known = "; ".join(dict.fromkeys(_name(*choice[:2]) for choice in choices))
    problem = "Several fit" if fitting else no_such
    remedy = f"Choose with --check and --feature from: {known}" if known else "Check it first"
    raise InputError(f"{problem}. {remedy}.")


def _name(check: str, feature: str | None) -> str:
    return check if feature is None else f"{check} of {feature}"


def _expiry(text: str) -> datetime:
    try:
        if len(text) <= len("2030-01-31"):
            return datetime.combine(date.fromisoformat(text), time(23, 59, 59), UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--until takes a date such as 2030-01-31, not {text!r}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
