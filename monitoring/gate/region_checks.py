"""Checks on the mean prediction in ranges and levels of one feature, or of two."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whydrift.explainers.arrays import Bools, Floats, Ints
from whydrift.monitoring.gate.contrast import Contrast, RegionPair
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated, worst
from whydrift.monitoring.gate.noise import Noise
from whydrift.monitoring.gate.policy import Policy, Rule
from whydrift.monitoring.gate.words import before_and_after, percent

#: A pair of conditions tells the change only if it stands out this much more than either alone.
SHARPER = 1.15


def region_checks(contrast: Contrast, noise: Noise, policy: Policy) -> Iterator[Outcome]:
    pair, limits = contrast.regions, noise.regions()
    sizes = np.linalg.norm(pair.new - pair.old, axis=1) / contrast.unit
    paired = pair.members[:, 0] != pair.members[:, 1]
    clearness = sizes / noise.region_scales
    clearest_alone = clearness[pair.single].max(initial=0)
    joint = paired & _more_than_its_parts(pair, len(contrast.baseline.regions.conditions))
    for position, feature in enumerate(contrast.features):
        owned = (pair.owners == position).any(axis=1)
        sharper = clearness[owned & joint].max(initial=0) > SHARPER * clearest_alone
        for check, among, vague in (
            ("local_shift", owned & ~paired, sharper),
            ("interaction_shift", owned & paired, not sharper),
        ):
            if not among.any():
                yield unevaluated("skipped", check, "it marks out no large enough group", feature)
                continue
            rule = policy.rule(check, feature)
            seen = _most_changed(contrast, rule, feature, np.flatnonzero(among), sizes, limits)
            yield replace(seen, vague=vague)


def _more_than_its_parts(pair: RegionPair, conditions: int) -> Bools:
    """Two separate faults also stand out where they meet, but there they merely add up."""
    change = pair.new - pair.old
    alone = np.zeros((conditions, change.shape[1]))
    alone[pair.members[pair.single, 0]] = change[pair.single]
    added = np.linalg.norm(alone[pair.members].sum(axis=1), axis=1)
    return np.asarray(np.linalg.norm(change, axis=1) > 1.3 * added)


def _most_changed(
    contrast: Contrast, rule: Rule, feature: str, among: Ints, sizes: Floats, limits: Floats
) -> Observation:
    pair = contrast.regions
    at = among[worst(rule, sizes[among], limits[among])]
    conditions = dict(contrast.baseline.regions.conditions[each] for each in pair.members[at])
    where = conditions.pop(feature)
    partner = next(iter(conditions), None)
    if partner is not None:
        where += f" and {partner} is {conditions[partner]}"
    output = int(np.abs(pair.new[at] - pair.old[at]).argmax())
    moved = before_and_after(pair.old[at, output], pair.new[at, output])
    return Observation(
        rule=rule,
        value=sizes[at],
        noise=limits[at],
        feature=feature,
        detail=(
            f"where it is {where} ({percent(pair.share[at])} of rows), "
            f"{contrast.subject(output)} went {moved} on average"
            if sizes[at]
            else "no group's mean prediction changed"
        ),
        where=where,
        share=pair.share[at],
        partner=partner,
    )
