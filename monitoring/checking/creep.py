"""How far each version lies from the baseline, so that slow creep shows."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from whydrift.explainers.errors import InputError, ModelError
from whydrift.monitoring.checking.baselines import Baseline, asked_baseline, current_baseline
from whydrift.monitoring.checking.measuring import current_snapshot_hash
from whydrift.monitoring.checking.sequence import reference
from whydrift.monitoring.checking.steps import Runner, directly
from whydrift.monitoring.gate.history import history
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.workspace import Workspace


@dataclass(frozen=True)
class Creep:
    """``table`` has ``version, feature, distance, warn, fail, status``."""

    baseline: Baseline
    table: pd.DataFrame
    notes: tuple[str, ...]


def measure_creep(
    workspace: Workspace,
    name: str,
    settings: Settings,
    *,
    baseline: int | str | None = None,
    last: int = 12,
    run: Runner = directly,
) -> Creep:
    """Measure the ``last`` versions on today's snapshot. Stored profiles are reused."""
    chosen = (
        current_baseline(workspace, name)
        if baseline is None
        else asked_baseline(workspace, name, baseline)
    )
    snapshot = current_snapshot_hash(workspace, name)
    others = [v for v in workspace.registry.versions(name) if v.number != chosen.version.number]
    if not others:
        raise InputError(f"The model {name!r} has one version, and so no history yet.")
    profiles: dict[int, Profile] = {}
    with reference(workspace, name, snapshot, settings, chosen) as against:
        bench, notes = against.bench, list(against.notes)
        anchor = run("explain baseline", lambda: bench.profile(against.files)).profile
    for version in others[-last:]:
        step = partial(bench.profile_of, workspace.registry, version)
        try:
            profiles[version.number or 0] = run(f"explain version {version.number}", step)
        except (InputError, ModelError) as error:
            notes.append(f"Version {version.number} is left out. {error}")
    if not profiles:
        raise ModelError(" ".join(notes))
    policy = workspace.record.policy(name, None, snapshot).policy
    return Creep(chosen, history(anchor, profiles, policy), tuple(notes))
