"""``whydrift thresholds``: see and change the limits that verdicts are judged by."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json

if TYPE_CHECKING:
    from whydrift.monitoring.record import Threshold
    from whydrift.monitoring.record.naming import KnownNames

app = typer.Typer(help="See and change the limits of the checks.", rich_markup_mode=None)

Check = Annotated[str, typer.Argument(metavar="CHECK", help="A name from `thresholds list`.")]
Model = Annotated[str | None, typer.Option(help="One model; by default every model.")]
Feature = Annotated[str | None, typer.Option(help="One feature; by default every feature.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the record.")]


@app.command("list")
def list_(model: Model = None, as_json: Json = False) -> None:
    """Show the limits in force, the built-in ones last."""
    from whydrift.monitoring.gate.catalogue import CHECKS
    from whydrift.monitoring.gate.policy import default_rule
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        stored = workspace.record.thresholds.current(model)
    # A later row is the more specific, so it hides an earlier one for the model asked about.
    shown = {(model or row.model, row.check_name, row.feature): row for row in stored}
    rows = [_plain(row) for row in shown.values()] + [
        {"model": None, **default_rule(name).to_dict()}
        | dict.fromkeys(["entry", "recorded_at", "actor", "reason"])
        for name, check in CHECKS.items()
        if not check.declared and (model, name, None) not in shown
    ]
    _print(rows, as_json)
    if not as_json:
        declared = ", ".join(name for name, check in CHECKS.items() if check.declared)
        console.note(f"These checks run only where you set them: {declared}.")


@app.command("set")
def set_(
    check: Check,
    reason: Reason,
    model: Model = None,
    feature: Feature = None,
    warn: Annotated[str | None, typer.Option(metavar="NUMBER|none", help="Warn past this.")] = None,
    fail: Annotated[str | None, typer.Option(metavar="NUMBER|none", help="Fail past this.")] = None,
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="Widen the limits to the noise, as defaults do.")
    ] = False,
    top_k: Annotated[int | None, typer.Option(help="The K of top_k_change.")] = None,
    direction: Annotated[
        str | None, typer.Option(metavar="increasing|decreasing", help="For monotonic.")
    ] = None,
    low: Annotated[float | None, typer.Option(help="The start of a range_distance.")] = None,
    high: Annotated[float | None, typer.Option(help="The end of a range_distance.")] = None,
    as_json: Json = False,
) -> None:
    """Set the limits of a check. What you leave out is kept from the rule in force."""
    from whydrift.monitoring.record.naming import KnownNames
    from whydrift.monitoring.workspace import Workspace

    options = {"top_k": top_k, "direction": direction, "low": low, "high": high}
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name, text in {"warn": warn, "fail": fail}.items():
        if text is not None:
            changes[name] = _limit(name, text)
    with Workspace() as workspace:
        thresholds, names = workspace.record.thresholds, KnownNames.of(workspace.record)
        feature = names.feature(model, feature)
        rule = thresholds.amended(check, feature, model, changes, adaptive=adaptive)
        added = thresholds.set_all([(model, rule)], reason=reason)
    _note_doubts(names, added)
    _print_changes(added, as_json)


@app.command()
def unset(
    check: Check,
    reason: Reason,
    model: Model = None,
    feature: Feature = None,
    as_json: Json = False,
) -> None:
    """Remove a rule, so that the next more general one holds again."""
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        removed = workspace.record.thresholds.remove(check, feature, model=model, reason=reason)
    _print_changes([removed], as_json)


@app.command()
def history(model: Model = None, as_json: Json = False) -> None:
    """Show every change, oldest first, with who made it, when and why."""
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        changes = workspace.record.thresholds.history(model)
    _print_changes(changes, as_json, "No threshold has been set. The built-in ones hold.")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Write the rules that were set as JSON."""
    from whydrift.monitoring.record.exchange import export_thresholds
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        content = export_thresholds(workspace.record.thresholds.current(model))
    if file is not None:
        file.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        console.note(f"Wrote {len(content['thresholds'])} thresholds to {file}.")
    if file is None or as_json:
        console.emit_json(content)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file in the format of `thresholds export`.")],
    reason: Annotated[str | None, typer.Option(help="By default, the file's name.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the other rules of the models in the file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Put a file's rules in force, all or none. Those already in force add nothing."""
    from whydrift.monitoring.record.exchange import read_thresholds
    from whydrift.monitoring.record.naming import KnownNames
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        names = KnownNames.of(workspace.record)
        rules = read_thresholds(file, names)
        reason = reason or f"imported from {file.name}"
        added = workspace.record.thresholds.set_all(rules, reason=reason, replace=replace)
    _note_doubts(names, added)
    _print_changes(added, as_json)


def _limit(name: str, text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"--{name} takes a number such as 0.1, or none; not {text!r}.") from None


def _note_doubts(names: "KnownNames", added: Sequence["Threshold"]) -> None:
    doubts = (names.doubt(row.model, row.feature) for row in added if not row.removed)
    for doubt in dict.fromkeys(filter(None, doubts)):
        console.note(doubt, "yellow")


def _plain(row: "Threshold") -> dict[str, Any]:
    kept = asdict(row)
    who = {name: kept[name] for name in ("entry", "recorded_at", "actor", "reason")}
    return {"model": row.model, **row.rule.to_dict(), **who}


def _print_changes(
    changes: Sequence["Threshold"], as_json: bool, otherwise: str = "Nothing changed."
) -> None:
    if changes or as_json:
        _print([_plain(row) | {"removed": row.removed} for row in changes], as_json)
    else:
        console.show(otherwise)


def _print(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        console.emit_json(rows)
        return
    columns = ["Check", "Model", "Feature", "Warn", "Fail", "Options", "Set by", "When", "Why"]
    console.show(console.table(columns, map(_cells, rows), right=("Warn", "Fail")))


def _cells(row: dict[str, Any]) -> list[object]:
    names = [name for name in ("top_k", "direction", "low", "high") if row[name] is not None]
    options = [f"{name} {row[name]}" for name in names] + ["adaptive"] * row["adaptive"]
    limits = [None if row[name] is None else f"{row[name]:g}" for name in ("warn", "fail")]
    terms = [None, None, "removed"] if row.get("removed") else [*limits, ", ".join(options)]
    scope = [row["check"], row["model"] or "all", row["feature"] or "all"]
    return [*scope, *terms, row["actor"] or "built in", row["recorded_at"], row["reason"]]
