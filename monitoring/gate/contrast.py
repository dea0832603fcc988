"""A candidate beside what is expected of it: the baseline, or the mean of the good versions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whydrift.explainers.arrays import Floats, Ints
from whydrift.explainers.errors import InputError
from whydrift.explainers.tables import listing
from whydrift.monitoring.gate.profiles import Effect, Measures, Profile
from whydrift.monitoring.gate.signals import Key, Signal, curve_of, lined_up, region_labels, steady
from whydrift.monitoring.gate.words import subject


@dataclass(frozen=True, eq=False)
class CurvePair:
    """One feature's expected and new curves, on the points of ``grid`` that both have."""

    grid: Effect
    old: Floats
    new: Floats
    variance: Floats | None
    #: The bootstrap replicates of the change, if the versions share their points.
    replicates: Floats | None

    @property
    def change(self) -> Floats:
        return self.new - self.old

    @cached_property
    def weight(self) -> Floats:
        return steady(self.grid.weight)

    def size(self, curve: Floats) -> float:
        """The root mean square of values at the points."""
        return float(np.sqrt(self.weight @ np.square(curve).sum(axis=1)))


@dataclass(frozen=True, eq=False)
class RegionPair:
    """The expected and new mean predictions (regions, outputs) of the regions that both have.

    Attributes:
        members: Each region's two conditions, as positions in the baseline's.
        owners: The features of those conditions, as positions in ``Contrast.features``.
        scatter: The variance of outcomes around the baseline's predictions.
    """

    members: Ints
    owners: Ints
    share: Floats
    scatter: Floats
    old: Floats
    new: Floats
    variance: Floats | None

    @cached_property
    def single(self) -> Ints:
        return np.flatnonzero(self.members[:, 0] == self.members[:, 1])

    @cached_property
    def uneven(self) -> Floats:
        """The size of each region's change, apart from what all regions have in common."""
        change = self.new - self.old
        common = np.median(change, axis=0) if len(change) else 0.0
        return np.asarray(np.linalg.norm(change - common, axis=1))


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two versions on the whole table, or in one segment.

    Attributes:
        expected, seen: The signals that the candidate should have, and those that it has.
        freedom: The degrees of freedom of the expected signals' variances; 0 if uncalibrated.
    """

    baseline: Profile
    candidate: Profile
    expected: dict[Key, Signal]
    seen: dict[Key, Signal]
    freedom: int = 0
    segment: str | None = None

    @property
    def old(self) -> Measures:
        return self.baseline.measures(self.segment)

    @property
    def new(self) -> Measures:
        return self.candidate.measures(self.segment)

    @cached_property
    def features(self) -> list[str]:
        return sorted({*self.baseline.features, *self.candidate.features})

    @cached_property
    def unit(self) -> float:
        """The standard deviation of the baseline's predictions, in which sizes are given."""
        return unit_of(self.baseline, self.candidate)

    def subject(self, output: int) -> str:
        return subject(self.candidate.task, self.candidate.scale, self.candidate.outputs, output)

    def pair(self, kind: str, feature: str | None = None) -> tuple[Floats, Floats, Floats | None]:
        """A signal without points: its expected value, its new one, and its variance."""
        key = Key(kind, feature, self.segment)
        like = self.seen.get(key) or self.expected[key]
        old, new = (lined_up(signals, key, like) for signals in (self.expected, self.seen))
        return old.values[0], new.values[0], None if old.variance is None else old.variance[0]

    def reliance(self, feature: str) -> tuple[float, float]:
        """The expected and the new reliance on a feature, in units."""
        old, new, _ = self.pair("reliance", feature)
        return float(old[0]) / self.unit, float(new[0]) / self.unit

    def unused(self, feature: str) -> bool:
        """Whether the candidate ignores a feature altogether, while it responds to others."""
        new = self.new.reliance.get(feature, np.zeros(1)).mean()
        return bool(new <= 1e-7 * self.unit < 1e-6 * np.linalg.norm(self.new.spread))

    @cached_property
    def regions(self) -> RegionPair:
        """On the whole table, also for the contrast of a segment."""
        own, key = self.baseline.regions, Key("regions")
        old, new = (signals[key].at(region_labels(own)) for signals in (self.expected, self.seen))
        shared = np.isfinite(old.values + new.values).all(axis=1)
        members = own.members[shared].astype(int)
        position = {name: at for at, name in enumerate(self.features)}
        return RegionPair(
            members,
            np.array([position[name] for name, _ in own.conditions], dtype=int)[members],
            own.share[shared],
            own.variance[shared].sum(axis=1),
            old.values[shared],
            new.values[shared],
            None if old.variance is None else old.variance[shared].sum(axis=1),
        )

    @cached_property
    def curves(self) -> dict[str, CurvePair | None]:
        """None for a feature whose two curves have too little in common to be compared."""
        return {feature: self._curves(feature) for feature in self.features}

    def _curves(self, feature: str) -> CurvePair | None:
        own = [curve_of(part, feature) for part in (self.old, self.new) if feature in part.reliance]
        grid, key = own[0], Key("curve", feature, self.segment)
        like = Signal(grid.values, grid.effect)
        old, new = (lined_up(signals, key, like) for signals in (self.expected, self.seen))
        shared = np.isfinite(old.values + new.values).all(axis=1)
        if grid.weight[shared].sum() < grid.weight.sum() / 2:
            return None
        weight = grid.weight[shared] / max(grid.weight[shared].sum(), 1e-12)
        paired = len(own) == 2 and own[0].values == own[1].values and shared.all()
        values = [grid.values[at] for at in np.flatnonzero(shared)]
        return CurvePair(
            replace(grid, values=values, weight=weight),
            old.values[shared] - steady(weight) @ old.values[shared],
            new.values[shared] - steady(weight) @ new.values[shared],
            None if old.variance is None else old.variance[shared],
            own[1].replicates - own[0].replicates if paired else None,
        )


def unit_of(*profiles: Profile) -> float:
    """The spread of the first profile whose predictions vary by more than rounding."""
    for each in profiles:
        spread = float(np.linalg.norm(each.overall.spread))
        if spread > 1e-9 * np.linalg.norm(each.overall.mean):
            return spread
    return float(np.linalg.norm(profiles[0].overall.mean)) or 1.0


def require_comparable(one: Profile, other: Profile) -> None:
    for each in (one, other):
        if not isinstance(each, Profile):
            raise InputError(
                f"Expected a Profile, not a {type(each).__name__}. Call profile() first."
            )
    if difference := one.differs_from(other.origin):
        raise InputError(
            f"These profiles were made with different {difference}, so they cannot be compared. "
            "Profile every version on the same rows, with the same settings and seed."
        )


def unlike_outputs(one: Profile, other: Profile) -> str | None:
    """Why two models do not predict the same thing, if they do not."""
    names = [each.outputs for each in (one, other)]
    # Boosters and functions know their classes by number alone.
    named = all(
        each.task != "regression" and not all(name.isdigit() for name in each.outputs)
        for each in (one, other)
    )
    alike = names[0] == names[1] if named else len(names[0]) == len(names[1])
    if alike and one.scale == other.scale:
        return None
    return (
        f"One version predicts the {one.scale} of {listing(names[0])}, and the other the "
        f"{other.scale} of {listing(names[1])}."
    )
