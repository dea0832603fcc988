"""What the versions rely on, and how: importance, curves and their shapes."""

from collections.abc import Iterator

import numpy as np

from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.words import number
from whydrift.monitoring.plots import curves
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.document import Block, ColumnKind, Heading, Text, table
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.figures import MOST_BARS, MOST_CURVES, Figures
from whydrift.monitoring.reports.landmarks import Step, is_flat, landmarks


def importance(d: Dossier, figures: Figures) -> Iterator[Block]:
    if not d.candidate or not figures.features:
        return
    caption = (
        f"Loss of score ({d.candidate.metric}) when a feature is shuffled, with 95% intervals."
        if _is_scored(d)
        else "How far the predictions move when a feature is shuffled, with the range of repeats."
    )
    if len(figures.features) > MOST_BARS:
        caption += f" The appendix has all {len(figures.features):,} features."
    yield Heading("Importance")
    yield figures.importance(caption)


def importance_table(d: Dossier) -> Iterator[Block]:
    if not d.candidate:
        return
    scored = _is_scored(d)
    cells: dict[str, dict[str, str]] = {}
    for name, profile in reversed(d.profiles.items()):
        for row in profile.importance_frame().itertuples():
            spread = f" ({words.interval(row.lower, row.upper)})" if scored else ""
            value = words.measure(row.mean if scored else row.reliance)
            cells.setdefault(row.feature, {})[name] = value + spread
    yield Heading("Importance of every feature")
    columns: dict[str, ColumnKind] = {"Feature": "name", **dict.fromkeys(d.profiles, "number")}
    yield table(
        columns,
        (
            [feature, *(row.get(n, "not used") for n in d.profiles)]
            for feature, row in cells.items()
        ),
    )


def effect_curves(d: Dossier, figures: Figures) -> Iterator[Block]:
    if not d.candidate or not figures.features:
        return
    shown = figures.features[:MOST_CURVES]
    text = (
        f"Each panel shows how {curves.explained(d.candidate)} moves with one feature; zero is the "
        "average, and scales differ. Features with a finding come first, then the most "
        "important."
    )
    if d.baseline:
        text += " Where the curves part, the versions treat those rows differently."
    if len(d.candidate.outputs) > 1:
        which = "the versions differ most" if d.baseline else "the effect is largest"
        text += f" A panel shows the class for which {which}."
    if len(shown) < len(figures.features):
        text += (
            f" These are {len(shown)} of {len(figures.features):,}; all were checked, and a "
            "bundle's curves.csv has them all."
        )
    yield Heading("Effect curves")
    yield Text(text)
    yield figures.curves(
        shown,
        "Accumulated local effects, with 95% bands. Grey bars show where the rows are, and two "
        "strokes across an axis mark a long tail that is drawn shortened.",
    )
    yield Heading("Steepest ranges, cliffs and turning points")
    columns: dict[str, ColumnKind] = {"Feature": "name", **dict.fromkeys(d.profiles, "prose")}
    yield table(columns, filter(None, (_shapes(d, feature) for feature in shown)))


def purified(d: Dossier, figures: Figures) -> Iterator[Block]:
    found = d.candidate.extras.get("purified") if d.candidate else None
    if found is None:
        return
    yield Heading("Raw and purified effects")
    if isinstance(found, str):
        yield Text(f"Skipped: {words.sentence(found)}")
        return
    yield Text(
        "Trees store part of a feature's own effect inside its interactions, and deep trees "
        "store nearly all of it there. Purification moves it back, and changes no prediction."
    )
    yield figures.purified(
        f"The main effects of {d.name} on the {found['scale']}, for the features that matter most."
    )


def _shapes(d: Dossier, feature: str) -> list[str] | None:
    assert d.candidate
    panel = curves.overlay(d.baseline, d.candidate, feature)
    if panel is None:
        return None
    name = f"{feature} (class {panel.output})" if len(d.candidate.outputs) > 1 else feature
    return [name, *(_shape(profile, feature, panel.output) for profile in d.profiles.values())]


def _shape(profile: Profile, feature: str, output_name: str) -> str:
    curve = profile.overall.curves.get("ale", {}).get(feature)
    if curve is None or output_name not in profile.outputs:
        return "Not used." if curve is None else "Not comparable."
    output = profile.outputs.index(output_name)
    spread, effect = float(profile.overall.spread[output]), curve.effect[:, output]
    if is_flat(effect, spread):
        return "Nearly flat."
    if curve.kind != "numeric":
        top, bottom = (number(curve.values[at]) for at in (effect.argmax(), effect.argmin()))
        return f"Highest at {top}, and {words.measure(float(np.ptp(effect)), 2)} lower at {bottom}."
    marks = landmarks(curve, output, spread)
    if marks is None:
        return "Nearly flat, but for missing values."
    parts = [f"Steepest {_step(marks.steepest)}."]
    parts += [f"Cliff {_step(cliff)}." for cliff in marks.cliffs]
    turns = [f"{'down' if peak else 'up'} at {number(at)}" for at, peak in marks.turns]
    return " ".join([*parts, f"Turns {words.listed(turns, 4)}."] if turns else parts)


def _step(step: Step) -> str:
    rise = f"{'+' if step.rise > 0 else ''}{words.measure(step.rise, 2)}"
    return f"from {number(step.start)} to {number(step.end)} ({rise})"


def _is_scored(d: Dossier) -> bool:
    return all(profile.score is not None for profile in d.profiles.values())
