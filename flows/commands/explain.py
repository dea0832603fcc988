"""``whydrift explain``."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whydrift.explainers.errors import InputError, ModelError
from whydrift.flows import console
from whydrift.flows.commands._finishing import file_name, showing_steps
from whydrift.flows.commands._options import Json, ModelName, Overrides, Version

if TYPE_CHECKING:
    from whydrift.monitoring.checking.explaining import Explanation

_MOST_LINES, _LONGEST_CELL = 10, 70
# The other columns of a summary are measures, all in one unit.
_TEXTS = ("feature", "feature_1", "feature_2", "term", "output", "condition")
_AS_THEY_ARE = ("value", "lowest at", "highest at", "sign_stability")
_METHODS = (
    "importance, grouped, conditional, knockoff, ale, a2d2e, pdp, ale_2d, shap or purify; "
    "for a row, shap or lime; or all. Repeatable."
)


def command(
    model: ModelName,
    version: Version = None,
    row: Annotated[
        int | None, typer.Option(metavar="I", help="Explain this row of the snapshot, from 0.")
    ] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_METHODS)] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep importance and curves to this one. Repeatable."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the plots go; by default in the home.")
    ] = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Explain one version, or one of its predictions, in tables and plots."""
    from whydrift.monitoring.checking.explaining import Question, chosen_methods
    from whydrift.monitoring.checking.measuring import Bench, current_snapshot_hash
    from whydrift.monitoring.checking.settings import read_settings
    from whydrift.monitoring.workspace import Workspace

    asked = ",".join(method or []).lower().replace(",", " ").split()
    methods = chosen_methods(asked, of_a_row=row is not None)
    if feature and row is not None:
        raise InputError("A row's prediction is shared among all features. Drop --feature.")
    results: dict[str, tuple[Explanation, list[Path]]] = {}
    refusals: dict[str, str] = {}
    with Workspace() as workspace, showing_steps(f"Explaining {model}", len(methods)) as run:
        settings = read_settings(workspace.config, overrides)
        chosen = workspace.registry.resolve(model, version)
        bench = Bench.open(workspace, current_snapshot_hash(workspace, model), settings)
        about = f"{model}-{chosen.number}" + ("" if row is None else f"-row-{row}")
        folder = out or workspace.config.home / "plots" / file_name(about)
        with workspace.registry.load(chosen, settings.scale, bench.snapshot.positive) as loaded:
            question = Question.on(bench, loaded, chosen.label, row, feature)
            for name, explain in methods.items():
                try:
                    found = run(name, partial(explain, question))
                except (InputError, ModelError) as error:
                    refusals[name] = str(error)
                    if name in asked or len(refusals) == len(methods):
                        raise
                else:
                    results[name] = found, _save_plots(found, folder, name)

    snapshot, rows = bench.snapshot.hash, len(question.sample)
    if as_json:
        console.emit_json(
            {"model": model, "version": chosen.number, "snapshot": snapshot, "rows": rows}
            | {"row": row, "skipped": refusals}
            | {"explanations": {name: _to_dict(*result) for name, result in results.items()}}
        )
        return
    subject = f"{rows:,} rows" if row is None else f"row {row}"
    console.show(console.text(f"{chosen.label}, on {subject} of snapshot {snapshot[:12]}", "bold"))
    for found, _ in results.values():
        _show(found)
    for name, reason in refusals.items():
        console.show("", console.text(f"{name} is left out. {reason}", "yellow"))
    names = ", ".join(path.name for _, paths in results.values() for path in paths)
    console.show("", f"The plots are in {folder}: {names}")


def _save_plots(found: "Explanation", folder: Path, method: str) -> list[Path]:
    from whydrift.explainers.plots.style import to_png

    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{method}{'-' * bool(kind)}{kind}.png" for kind in found.figures]
    for path, draw in zip(paths, found.figures.values(), strict=True):
        path.write_bytes(to_png(draw()))
    return paths


def _to_dict(found: "Explanation", plots: list[Path]) -> dict[str, Any]:
    table = found.table.to_json(orient="records", date_format="iso", double_precision=15)
    return {**found.facts, "table": json.loads(table), "plots": [str(path) for path in plots]}


def _show(found: "Explanation") -> None:
    summary = found.summary
    if "output" in summary and found.table["output"].nunique() == 1:
        summary = summary.drop(columns="output")
    shown = summary.head(_MOST_LINES)
    cells = {name: list(map(_spelled, column.tolist())) for name, column in shown.items()}
    measures = [name for name in shown if name not in _TEXTS + _AS_THEY_ARE]
    cells |= console.aligned_alike({name: shown[name].tolist() for name in measures})
    table = console.table(
        list(map(_heading, cells)),
        zip(*cells.values(), strict=True),
        right=[_heading(name) for name in cells if name in (*measures, *_AS_THEY_ARE)],
    )
    if len(summary) > len(shown):
        table.add_row(console.text(f"and {len(summary) - len(shown):,} more", "dim"))
    facts = "; ".join(
        f"{name.replace('_', ' ')}: {', '.join(v) if isinstance(v, list) else console.text(v)}"
        for name, v in found.facts.items()
        if name not in ("scale", "output") and v != []  # the title has those
    )
    details = [console.text(facts, "dim")] if facts else []
    console.show("", console.text(found.title, "bold"), *details, table)


def _spelled(value: Any) -> str | None:
    import pandas as pd

    if pd.isna(value):
        return "(missing)"
    text = f"{value:,.8g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 3]}..."


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize()
