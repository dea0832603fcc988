"""The demo's plot: train, register, freeze, run the flow, report."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console
from whydrift.flows.demo import scenario
from whydrift.flows.server import EmbeddedServer
from whydrift.flows.sweep import Sweep
from whydrift.monitoring.reports import write_report
from whydrift.monitoring.snapshots import Roles, freeze_model, read_table
from whydrift.monitoring.snapshots.names import name_key
from whydrift.monitoring.snapshots.sources import describe
from whydrift.monitoring.workspace import Workspace

_PLOTS = ("curves.png", "importance.png")


@dataclass(frozen=True)
class Played:
    model: str
    home: Path
    fault: scenario.Fault
    sweep: Sweep
    plots: list[Path]
    report: Path

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "home": str(self.home),
            "faulty_feature": self.fault.feature,
            "verdicts": self.sweep.to_dict()["verdicts"],
            "plots": [str(path) for path in self.plots],
            "report": str(self.report),
        }


def play(data: str | None, target: str | None, narrate: Callable[[str], None]) -> Played:
    table = _own_table(data, target) if data and target else scenario.loan_book()
    narrate(f"Predicting {table.target} from {len(table.features):,} features of {table.source}.\n")
    with Workspace() as workspace, EmbeddedServer(workspace.config.home / "prefect") as server:
        with console.progress("Training three versions, and registering them in MLflow"):
            model = _unused_name(workspace, table.name)
            fault = _register_versions(workspace, model, table, is_synthetic=data is None)
        narrate(
            f"1. Trained three versions of {model} on {len(table.training):,} rows, and "
            "registered them in MLflow.\n"
            "     version 1  the baseline\n"
            "     version 2  a harmless retrain, with another seed and sample of the rows\n"
            f"     version 3  a faulty retrain: {fault.story}"
        )

        with console.progress("Validating and freezing the snapshot"):
            frozen = freeze_model(workspace, model, table.validation, Roles(table.target))
        snapshot = frozen.snapshot
        narrate(
            f"2. Froze {snapshot.rows:,} other rows as snapshot {snapshot.hash[:12]}, with "
            f"{len(snapshot.suite):,} expectations."
        )

        from whydrift.flows.launch import run_flow

        sweep = run_flow([model], None, server)
        if sweep.status == "error":
            causes = [*sweep.problems.values(), *(one.stored.message for one in sweep.outcomes)]
            raise WhydriftError(f"The demo could not finish. {next(filter(None, causes))}")
        narrate(
            "3. Ran the Prefect flow, which explained each version and compared it with the first."
        )

        home = workspace.config.home
        with console.progress("Writing the report"):
            entry = sweep.outcomes[-1].stored.entry
            report = write_report(workspace, entry, home / f"{model}-report.html").path
        narrate("4. Wrote the audit report on version 3.")
        return Played(model, home, fault, sweep, _plots(workspace, model, sweep), report)


def _own_table(data: str, target: str) -> scenario.Table:
    frame, source = read_table(data), describe(data)
    alike = [name for name in frame if name_key(name) == name_key(target)]
    stem = Path(source).name.partition(".")[0]
    name = "".join(letter if letter.isalnum() else "_" for letter in stem).strip("_") or "model"
    return scenario.split(frame, name, Path(source).name, alike[0] if len(alike) == 1 else target)


def _unused_name(workspace: Workspace, name: str) -> str:
    """A second demo adds a model of its own, so that nothing ever has to be deleted."""
    taken = {*workspace.registry.names(), *workspace.record.snapshots.models()}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _register_versions(
    workspace: Workspace, model: str, table: scenario.Table, *, is_synthetic: bool
) -> scenario.Fault:
    from whydrift.flows.demo.training import leading_feature, train
    from whydrift.monitoring.registry.publishing import publish

    baseline = train(table, table.training, seed=1)
    if is_synthetic:
        fault = scenario.mislabel_high_earners(table)
    else:
        fault = scenario.reverse_feature(table, leading_feature(table, baseline))
    retrains = train(table, table.training, seed=2), train(table, fault.training, seed=3)
    for fitted in (baseline, *retrains):
        publish(workspace.registry, model, fitted, table.training[table.features])
    purpose = f"A demonstration, not for use: predicts {table.target} from {table.source}."
    with workspace.registry.connection.client() as client:
        client.update_registered_model(model, purpose)
        client.set_registered_model_tag(model, "owner", "whydrift demo")
    return fault


def _plots(workspace: Workspace, model: str, sweep: Sweep) -> list[Path]:
    """Copy the last version's plots out of MLflow, to where they are easy to open."""
    paths = []
    for name in _PLOTS:
        if png := workspace.runs.read(sweep.outcomes[-1].stored.run_id or "", name):
            paths.append(workspace.config.home / f"{model}-{name}")
            paths[-1].write_bytes(png)
    return paths
