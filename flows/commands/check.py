"""``whydrift check``."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._finishing import delivering_alerts, showing_steps
from whydrift.flows.commands._options import Baseline, Json, ModelName, Overrides, Version

if TYPE_CHECKING:
    from whydrift.monitoring.registry import ModelVersion, Registry

_URI = re.compile(r"[\w+-]{2,}:/")  # one letter would be a drive


def command(
    model: ModelName,
    version: Version = None,
    baseline: Baseline = None,
    uri: Annotated[
        str | None,
        typer.Option("--uri", metavar="URI", help="Check an MLflow model URI or folder instead."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Treat warnings as failures.")] = False,
    promote: Annotated[
        str | None, typer.Option(metavar="ALIAS", help="Move this alias to a version that passes.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a Markdown summary.")
    ] = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Gate a version: does it predict for the same reasons as the baseline?"""
    from whydrift.flows import views
    from whydrift.flows.ci_files import CiFiles
    from whydrift.monitoring.checking.sequence import STEPS, check_version
    from whydrift.monitoring.checking.settings import read_settings
    from whydrift.monitoring.failures import describe
    from whydrift.monitoring.workspace import Workspace

    files = CiFiles(model, junit, summary, strict)
    try:
        alias = _alias(promote, uri)
        with Workspace() as workspace, delivering_alerts(workspace):
            settings = read_settings(workspace.config, overrides)
            candidate = _candidate(workspace.registry, model, version, uri)
            with showing_steps(f"Checking {candidate.label}", STEPS) as run:
                outcome = check_version(workspace, candidate, settings, baseline=baseline, run=run)
            files.write(outcome)
            code = outcome.exit_status(strict=strict)
            promoted = alias if code == 0 else None
            if promoted:
                workspace.registry.move_alias(candidate, promoted)
    except Exception as error:
        files.write_error(describe(error))
        raise

    if as_json:
        console.emit_json(outcome.to_dict() | {"exit_status": code, "promoted": promoted})
    else:
        views.show_outcome(outcome, strict=strict)
        if alias:
            moved = f"now names {candidate.label}" if promoted else "was not moved"
            console.show("", f"The alias @{alias} {moved}.")
    raise typer.Exit(code)


def _candidate(
    registry: "Registry", model: str, version: str | None, uri: str | None
) -> "ModelVersion":
    from whydrift.monitoring.registry import ModelVersion

    if _URI.match(model) or ("/" in model and Path(model, "MLmodel").is_file()):
        raise InputError(
            "MODEL is the registered name, which has the snapshot and the baseline. "
            "Give a model URI or folder as: whydrift check MODEL --uri URI"
        )
    if uri is None:
        return registry.resolve(model, version)
    if version is not None:
        raise InputError("Give either --version or --uri.")
    if _URI.match(uri):
        return ModelVersion(model, None, uri)
    if not (uri and Path(uri, "MLmodel").is_file()):
        raise InputError(
            f"There is no MLmodel file in {uri!r}. Give --uri a folder that MLflow's save_model "
            "wrote, or a URI such as runs:/ID/model."
        )
    return ModelVersion(model, None, str(Path(uri).resolve()))


def _alias(asked: str | None, uri: str | None) -> str | None:
    """Refuse now what MLflow would refuse only after the check."""
    if asked is None:
        return None
    if uri is not None:
        raise InputError("Only a registered version can take an alias. Drop --promote or --uri.")
    alias = asked.removeprefix("@")
    if not re.fullmatch(r"(?i)(?!latest$|v\d+$)[\w-]{1,255}", alias):
        raise InputError(
            f"MLflow does not allow the alias {alias!r}. Use letters, digits, '-' and '_', and "
            "neither 'latest' nor a name like 'v3'."
        )
    return alias
