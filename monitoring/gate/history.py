"""Each feature's distance from one baseline over many versions, so that slow creep shows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from whydrift.monitoring.gate.comparison import compare
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Verdict


def history(
    baseline: Profile, versions: Mapping[Any, Profile], policy: Policy | None = None
) -> pd.DataFrame:
    """Compare each version with the baseline, and give the table of ``distances``."""
    return distances({name: compare(baseline, each, policy) for name, each in versions.items()})


def distances(verdicts: Mapping[Any, Verdict]) -> pd.DataFrame:
    """``version, feature, distance, warn, fail, status`` of each verdict's ``curve_distance``."""
    rows = [
        (version, check.feature, check.value, check.warn, check.fail, check.status)
        for version, verdict in verdicts.items()
        for check in verdict.checks
        if check.check == "curve_distance" and check.segment is None
    ]
    return pd.DataFrame(rows, columns=["version", "feature", "distance", "warn", "fail", "status"])
