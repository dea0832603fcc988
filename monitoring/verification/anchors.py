"""Heads of the chain that are kept in MLflow runs, out of reach of the record's database."""

from collections.abc import Collection, Mapping
from functools import partial

from whydrift.explainers.errors import InputError
from whydrift.monitoring.record import HEAD_TAG, ORIGIN_TAG, Head
from whydrift.monitoring.verification.links import Witness
from whydrift.monitoring.workspace import Workspace


def anchor(workspace: Workspace, run_id: str) -> None:
    """Add the present head to a run, beside the one it has: a later head must not hide that."""
    head = workspace.record.head()
    with workspace.registry.connection.client() as client:
        client.set_tag(run_id, f"{HEAD_TAG}.{head.entry}", str(head))


def anchored_runs(workspace: Workspace) -> dict[str, Mapping[str, str]]:
    """The tags of every run that holds a head, deleted runs too, by run id."""
    from mlflow.entities import ViewType

    from whydrift.monitoring.registry.versions import all_pages

    with workspace.registry.connection.client() as client:
        experiments = all_pages(client.search_experiments, view_type=ViewType.ALL)
        search = partial(
            client.search_runs, filter_string=f"tags.`{HEAD_TAG}` != ''", run_view_type=ViewType.ALL
        )
        ids = [experiment.experiment_id for experiment in experiments]
        return {
            run.info.run_id: run.data.tags
            for start in range(0, len(ids), 100)
            for run in all_pages(search, experiment_ids=ids[start : start + 100])
        }


def witnesses_in(
    runs: Mapping[str, Mapping[str, str]], origin: str | None, cited: Collection[str]
) -> tuple[list[Witness], int]:
    """This record's heads among the runs, and the number of runs that are another record's.

    Several records may share an MLflow, so each run names its record by the first entry's hash.
    A run that the record cites is its own whatever it names, and an emptied record disowns none.
    """
    found, foreign = [], 0
    for run_id, tags in runs.items():
        if origin and tags.get(ORIGIN_TAG, origin) != origin and run_id not in cited:
            foreign += 1
            continue
        for key, value in tags.items():
            if key.startswith(HEAD_TAG):
                found.append(Witness(_head(value), f"MLflow run {run_id}"))
    return found, foreign


def _head(text: str) -> Head:
    try:
        return Head.parse(text)
    except InputError:
        return Head(1, "")  # A mangled head agrees with no record.
