"""The files that the record vouches for: snapshots, profiles, models and run artifacts."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.record import schema
from whydrift.monitoring.verification.problems import Problem
from whydrift.monitoring.workspace import Workspace


class AlteredError(WhydriftError):
    """A file is gone, or is not the one whose hash was recorded."""


@dataclass(frozen=True)
class _Claim:
    entry: int
    table: str
    kind: str
    key: object
    test: Callable[[], object]


def verify_evidence(
    workspace: Workspace, model: str | None = None, since: int = 0
) -> tuple[Counter[str], list[Problem]]:
    """Check each file once, under the first entry from ``since`` on that cites it."""
    counts: Counter[str] = Counter()
    problems, seen = [], set()
    for claim in sorted(_claims(workspace, model), key=lambda claim: claim.entry):
        if claim.entry < since or (claim.kind, claim.key) in seen:
            continue
        seen.add((claim.kind, claim.key))
        counts[claim.kind] += 1
        try:
            claim.test()
        except UnavailableError:
            raise
        except WhydriftError as error:
            problems.append(Problem(claim.entry, claim.table, str(error)))
    return counts, problems


def _claims(workspace: Workspace, model: str | None) -> Iterator[_Claim]:
    record = workspace.record

    def snapshot(entry: int, table: str, name: str) -> _Claim:
        return _Claim(entry, table, "snapshots", name, lambda: workspace.snapshots.load(name))

    def version(
        entry: int, table: str, name: str, number: int | None, sha256: str | None
    ) -> Iterator[_Claim]:
        if number is not None and sha256 is not None:
            key = name, number, sha256
            yield _Claim(entry, table, "models", key, partial(_check_model, workspace, *key))

    for frozen in record.snapshots.history(model):
        yield snapshot(frozen.entry, schema.snapshots.name, frozen.snapshot)
    for signed in record.decisions.approvals(model):
        table = schema.approvals.name
        yield from version(signed.entry, table, signed.model, signed.version, signed.artifact_hash)
    history = record.verdicts.history(model)
    evidence = record.verdicts.evidence(model)
    for row in history:
        place = row.entry, schema.verdicts.name
        if row.snapshot:
            yield snapshot(*place, row.snapshot)
        yield from version(*place, row.model, row.version, row.artifact_hash)
        yield from version(*place, row.model, row.baseline_version, row.baseline_artifact_hash)
        for profile in evidence[row.entry].profiles.values():
            load = partial(workspace.profiles.load, profile)
            yield _Claim(*place, "profiles", (profile["path"], profile["sha256"]), load)
        if row.run_id:
            test = partial(_check_run, workspace, row.run_id, evidence[row.entry].run_artifacts)
            yield _Claim(*place, "runs", row.run_id, test)


def _check_model(workspace: Workspace, name: str, number: int, sha256: str) -> None:
    version = workspace.registry.resolve(name, number)
    with workspace.registry.fetch(version) as artifact:
        if artifact.sha256 != sha256:
            raise AlteredError(f"The files of {version.label} no longer match their hash.")


def _check_run(workspace: Workspace, run_id: str, hashes: Mapping[str, str]) -> None:
    from whydrift.monitoring.registry.connection import NotFoundError

    with TemporaryDirectory(prefix="whydrift-") as scratch:
        try:
            with workspace.registry.connection.client() as client:
                folder = Path(client.download_artifacts(run_id, "", scratch))
        except (NotFoundError, FileNotFoundError):
            raise AlteredError(f"MLflow run {run_id}, or its artifacts, are gone.") from None
        for path, sha256 in hashes.items():
            file = folder / path
            if not file.is_file():
                raise AlteredError(f"The artifact {path} of MLflow run {run_id} is missing.")
            if hashlib.sha256(file.read_bytes()).hexdigest() != sha256:
                raise AlteredError(
                    f"The artifact {path} of MLflow run {run_id} no longer matches its hash."
                )
