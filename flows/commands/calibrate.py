"""``whydrift calibrate``."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands import _reading as reading
from whydrift.flows.commands._finishing import showing_steps
from whydrift.flows.commands._options import Json, ModelName, Overrides

if TYPE_CHECKING:
    from whydrift.monitoring.registry import ModelVersion, Registry


def command(
    model: ModelName,
    versions: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Good versions, such as 1-4,7; by default the approved."),
    ] = None,
    training: Annotated[
        str | None, typer.Option(metavar="FILE", help="Refit the baseline on these rows instead.")
    ] = None,
    refits: Annotated[int, typer.Option(min=2, max=50, metavar="N", help="How many refits.")] = 6,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="For the record.")] = None,
    overrides: Overrides = None,
    as_json: Json = False,
    query: reading.Query = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    date_format: reading.DateFormat = None,
    missing: reading.Missing = None,
) -> None:
    """Learn how much harmless retrains differ, from good versions or from refits."""
    from whydrift.monitoring.checking import calibrating
    from whydrift.monitoring.checking.baselines import current_baseline
    from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
    from whydrift.monitoring.checking.settings import read_settings
    from whydrift.monitoring.snapshots import read_window
    from whydrift.monitoring.workspace import Workspace

    if versions and training:
        raise InputError("Give either --versions or --training.")
    with Workspace() as workspace, showing_steps(f"Calibrating {model}") as run:
        named = _named(workspace.registry, model, versions or [])
        settings = read_settings(workspace.config, overrides)
        bench = Bench.open(workspace, current_snapshot_hash(workspace, model), settings)
        if training:
            options = reading.read_options(
                query=query,
                sheet=sheet,
                encoding=encoding,
                decimal=decimal,
                date_format=date_format,
                missing=missing,
            )
            rows = read_window(training, bench.snapshot, options)
            recipe = current_baseline(workspace, model).version
            source = f"{refits} refits of version {recipe.number} on {len(rows):,} rows"
            stored = calibrating.calibrate_on_refits(
                workspace, model, bench, recipe, rows, refits, reason or source, run
            )
        else:
            good = named or calibrating.approved_versions(workspace, model)
            numbers = ", ".join(str(version.number) for version in good)
            source = f"the {'named' if named else 'approved'} versions {numbers}"
            stored = calibrating.calibrate_on_versions(
                workspace, model, bench, good, reason or source, run
            )

    count = stored.calibration.versions
    if count < calibrating.ENOUGH_VERSIONS:
        enough = calibrating.ENOUGH_VERSIONS
        console.note(f"With {count} models the limits stay wide; {enough} are better.", "yellow")
    if as_json:
        about = {"model": model, "snapshot": stored.snapshot, "entry": stored.entry}
        console.emit_json(
            about | {"versions": stored.versions, "refits": refits if training else 0}
        )
        return
    console.show(
        console.text(f"Calibrated {model} on {source}.", "bold"),
        console.facts(
            [
                ("Snapshot", stored.snapshot[:12]),
                ("Assumes", "that all of them are sound, and differ as future retrains will"),
                ("Applies to", "every limit that you have not set yourself, from the next check"),
            ]
        ),
    )


def _named(registry: "Registry", model: str, lists: list[str]) -> list["ModelVersion"]:
    """Read numbers, aliases and ranges. A range skips versions that were deleted."""
    registered = registry.versions(model)
    named: dict[int | None, ModelVersion] = {}
    for item in ",".join(lists).replace(",", " ").split():
        if ends := re.fullmatch(r"(\d+)-(\d+)", item):
            found = [v for v in registered if int(ends[1]) <= (v.number or 0) <= int(ends[2])]
            if not found:
                raise InputError(f"The model {model!r} has no version in the range {item}.")
        else:
            found = [registry.resolve(model, item)]
        named |= {version.number: version for version in found}
    return list(named.values())
