"""Which features a figure should show when it cannot show them all."""

import numpy as np
from matplotlib.figure import Figure

from whydrift.explainers.plots import style
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Verdict

WIDTH = 7.2  # inches
NAMES = ("baseline", "candidate")
STATUS_COLOURS = {"fail": style.ALARM, "error": style.ALARM, "warn": style.CAUTION}


def flags(verdict: Verdict | None) -> dict[str, str]:
    """The status of each feature that a finding names, the likeliest cause first."""
    found: dict[str, str] = {}
    for finding in verdict.findings if verdict else ():
        if finding.feature is not None:
            found.setdefault(finding.feature, finding.status)
    return found


def write_flag(figure: Figure, left: float, top: float, word: str) -> None:
    colour = STATUS_COLOURS.get(word, style.MUTED)
    style.write(figure, left, top, word.upper(), width=1, size=7, colour=colour, bold=True)


def by_interest(baseline: Profile | None, candidate: Profile, verdict: Verdict | None) -> list[str]:
    """Every feature: those with a finding, then those on which either version relies most."""
    reliance: dict[str, float] = {}
    for profile in filter(None, (baseline, candidate)):
        for name, repeats in profile.overall.reliance.items():
            reliance[name] = max(reliance.get(name, 0), float(np.nan_to_num(repeats.mean())))
    flagged = [name for name in flags(verdict) if name in reliance]
    return list(dict.fromkeys([*flagged, *sorted(reliance, key=lambda n: (-reliance[n], n))]))
