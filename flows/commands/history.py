"""``whydrift history``."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from whydrift.flows import console
from whydrift.flows.commands._finishing import save_plot, showing_steps
from whydrift.flows.commands._options import Baseline, Json, ModelName, Overrides, Plot

if TYPE_CHECKING:
    import pandas as pd
    from rich.table import Table

_MOST_FEATURES = 5
_MARKS = {"warn": " ?", "fail": " !"}


def command(
    model: ModelName,
    baseline: Baseline = None,
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many versions.")] = 12,
    plot: Plot = None,
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Show each feature's distance from the baseline over versions, so that slow creep shows."""
    from whydrift.explainers.plots.style import to_png
    from whydrift.monitoring.checking.creep import measure_creep
    from whydrift.monitoring.checking.settings import read_settings
    from whydrift.monitoring.plots import history_figure
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace, showing_steps(f"Measuring {model}") as run:
        settings = read_settings(workspace.config, overrides)
        creep = measure_creep(workspace, model, settings, baseline=baseline, last=last, run=run)
        drawn = save_plot(workspace, to_png(history_figure(creep.table)), plot, f"{model}-history")
    for note in creep.notes:
        console.note(note, "yellow")

    anchor = creep.baseline
    if as_json:
        about = {"baseline": anchor.version.number, "baseline_reason": anchor.reason}
        rows = json.loads(creep.table.to_json(orient="records"))
        console.emit_json({"model": model, **about, "distances": rows, "plot": str(drawn)})
        return
    console.show(
        console.text(f"Distance of each curve from {anchor.version.label}", "bold"),
        console.text(f"The baseline was {anchor.reason}.", "dim"),
        "",
        _table(creep.table),
        "",
        console.text("In standard deviations of the predictions; ? warns and ! fails.", "dim"),
        f"Every feature is plotted in {drawn}",
    )


def _table(distances: "pd.DataFrame") -> "Table":
    """A row for each version, and a column for each of the features that moved most."""
    peaks = distances.dropna(subset="distance").groupby("feature")["distance"].max()
    features = list(peaks.nlargest(_MOST_FEATURES).index)
    cells = {
        (row.version, row.feature): console.text(
            f"{row.distance:.3f}{_MARKS.get(row.status, '  ')}",
            console.STATUS_STYLES[row.status] if row.status in _MARKS else "",
        )
        for row in distances.dropna(subset="distance").itertuples()
    }
    rows = [
        [int(version), *(cells.get((version, feature)) for feature in features)]
        for version in distances["version"].unique()
    ]
    return console.table(["Version", *features], rows, right=["Version", *features])
