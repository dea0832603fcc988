"""Learning a model's retraining noise from good versions or refits, and keeping it current."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from whydrift.explainers.errors import InputError, WhydriftError
from whydrift.monitoring.checking.measuring import Bench
from whydrift.monitoring.checking.steps import Runner, directly
from whydrift.monitoring.failures import UnavailableError
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.record import RecordError, StoredCalibration
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.registry.versions import ModelVersion
from whydrift.monitoring.workspace import Workspace

FEWEST_VERSIONS = 2
ENOUGH_VERSIONS = 6


def approved_versions(workspace: Workspace, name: str) -> list[ModelVersion]:
    """The versions that were signed off and are still registered.

    An override accepted a change of behaviour, so the versions before it no longer count.
    """
    numbers: set[int] = set()
    for approval in workspace.record.decisions.approvals(name):
        if approval.override:
            numbers.clear()
        numbers.add(approval.version)
    return [version for version in workspace.registry.versions(name) if version.number in numbers]


def calibrate_on_versions(
    workspace: Workspace,
    name: str,
    bench: Bench,
    versions: Sequence[ModelVersion],
    reason: str,
    run: Runner = directly,
) -> StoredCalibration:
    by_number = {version.number: version for version in versions if version.number is not None}
    if len(by_number) < FEWEST_VERSIONS:
        raise InputError(
            f"Calibration needs at least {FEWEST_VERSIONS} good versions, and {ENOUGH_VERSIONS} "
            f"are better; there are {len(by_number)}. Name them with --versions, approve them, or "
            "give --training FILE to refit the baseline."
        )
    profiles = [
        run(f"explain version {number}", partial(bench.profile_of, workspace.registry, version))
        for number, version in sorted(by_number.items())
    ]
    return _store(workspace, name, bench, profiles, sorted(by_number), reason)


def calibrate_on_refits(
    workspace: Workspace,
    name: str,
    bench: Bench,
    version: ModelVersion,
    training: pd.DataFrame,
    count: int,
    reason: str,
    run: Runner = directly,
) -> StoredCalibration:
    """Fit a version's recipe again, each time with another seed and sample of the rows."""
    from whydrift.explainers import as_model
    from whydrift.monitoring.checking.refitting import Recipe

    settings = bench.settings
    with workspace.registry.fetch(version) as files, files.open() as loaded:
        model = as_model(loaded, scale=settings.scale, positive=settings.positive)
        recipe = Recipe.of(loaded, model, version.label, bench, training)

        def refit(seed: int) -> Profile:
            fitted = as_model(recipe.fit(seed), scale=settings.scale, positive=settings.positive)
            return bench.measure(fitted, version.label)

        profiles = [run(f"refit {seed + 1}", partial(refit, seed)) for seed in range(count)]
    return _store(workspace, name, bench, profiles, [], reason)


def refresh_calibration(
    workspace: Workspace, name: str, bench: Bench, baseline: Artifact
) -> tuple[str, ...]:
    """Learn the calibration again if its snapshot, settings or method is no longer today's.

    Returns a note if that cannot be done. The gate then sets the old one aside.
    """
    stored = workspace.record.calibrations.current(name, bench.snapshot.hash)
    if stored is None or stored.basis == bench.profile(baseline).profile.basis:
        return ()
    if not stored.versions:
        return ("To refit on this snapshot and these settings, run `whydrift calibrate` again.",)
    try:
        versions = [workspace.registry.resolve(name, number) for number in stored.versions]
        reason = f"entry {stored.entry}, learned again for a new snapshot, settings or method"
        calibrate_on_versions(workspace, name, bench, versions, reason)
    except (UnavailableError, RecordError):
        raise
    except WhydriftError as error:
        return (f"The calibration could not be learned again. {error}",)
    return ()


def _store(
    workspace: Workspace,
    name: str,
    bench: Bench,
    profiles: Sequence[Profile],
    versions: Sequence[int],
    reason: str,
) -> StoredCalibration:
    from whydrift.monitoring.gate.calibration import calibrate

    learned = calibrate(profiles).calibration
    assert learned is not None
    return workspace.record.calibrations.add(
        name, bench.snapshot.hash, learned, versions=versions, reason=reason
    )
