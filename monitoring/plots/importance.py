"""Two versions' importances, side by side."""

import numpy as np
from matplotlib.figure import Figure

from whydrift.explainers.plots import marks, style
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.plots import focus

_TITLE, _KEY, _BOTTOM = 0.52, 0.33, 0.32


def importance_figure(
    baseline: Profile | None,
    candidate: Profile,
    verdict: Verdict | None = None,
    *,
    names: tuple[str, str] = focus.NAMES,
    most: int = 12,
    width: float = focus.WIDTH,
    titled: bool = True,
) -> Figure:
    """Bars for the ``most`` features that matter, among them those with a finding."""
    versions = [(baseline, style.BEFORE)] if baseline else []
    versions.append((candidate, style.AFTER))
    scored = all(profile.overall.importance for profile, _ in versions)
    every = focus.by_interest(baseline, candidate, verdict)
    shown = every[:most]
    series = [_series(profile, shown, scored, look) for profile, look in versions]
    order = np.argsort(-np.fmax.reduce([each.value for each in series]), kind="stable")
    shown = [shown[row] for row in order]

    labels = style.labels(shown, width / 3)
    left = max(map(style.text_width, labels)) + 0.25
    height = (0.18 + 0.06 * len(versions)) * (len(shown) + 0.2)
    top = _TITLE * titled + _KEY
    figure = style.new_figure(width, top + height + _BOTTOM)
    axes = style.new_axes(figure, left, top, width - left - 0.72, height)
    marks.interval_bars(axes, labels, [each.take(order) for each in series])

    flags = focus.flags(verdict)
    for row, name in enumerate(shown):
        absent = [np.isnan(each.value[order[row]]) for each in series]
        if mark := flags.get(name) or ("dropped" if absent[-1] else "added" if absent[0] else ""):
            level = top + height * (row + 0.6) / (len(shown) + 0.2) + 0.04
            focus.write_flag(figure, width - 0.68, level, mark)

    measure = (
        f"Loss of {candidate.metric} when a feature is shuffled, with 95% intervals"
        if scored
        else "How far predictions move when a feature is shuffled, with the range of repeats"
    )
    part = f" ({len(shown)} of {len(every):,} features)" if len(shown) < len(every) else ""
    if titled:
        style.write(figure, 0.12, 0.26, f"Importance{part}", size=style.TITLE, bold=True)
        style.write(figure, 0.12, 0.46, measure, size=style.SMALL, colour=style.MUTED)
    key = list(zip(names[-len(versions) :], (look for _, look in versions), strict=True))
    style.write_key(figure, 0.12, top - 0.15, key, bars=True)
    return figure


def _series(profile: Profile, names: list[str], scored: bool, look: style.Look) -> marks.Series:
    importance, reliance = profile.overall.importance, profile.overall.reliance

    def estimate(name: str) -> tuple[float, ...]:
        if name not in reliance:
            return np.nan, np.nan, np.nan
        if scored and importance:
            return importance.raw[name].mean(), importance.lower[name], importance.upper[name]
        return reliance[name].mean(), reliance[name].min(), reliance[name].max()

    value, lower, upper = np.array([estimate(name) for name in names]).T
    return marks.Series(value, lower, upper, look)
