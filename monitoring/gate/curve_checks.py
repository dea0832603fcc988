"""Checks on how a feature's effect curve changed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whydrift.explainers.arrays import Bools, Floats, Ints
from whydrift.monitoring.gate.contrast import Contrast, CurvePair
from whydrift.monitoring.gate.judging import (
    Observation,
    Outcome,
    unevaluated,
    without_its_feature,
    worst,
)
from whydrift.monitoring.gate.noise import Noise
from whydrift.monitoring.gate.policy import Policy, Rule
from whydrift.monitoring.gate.profiles import Effect
from whydrift.monitoring.gate.words import amount, number, percent

TAIL_SHARE = 0.1
#: A point that stands for fewer of the rows than this starts no reversal and no cliff.
SUPPORT = 0.02


def curve_checks(contrast: Contrast, noise: Noise, policy: Policy) -> Iterator[Outcome]:
    for feature, pair in contrast.curves.items():
        if pair is None:
            why = "the versions read it so differently that their curves share no points"
            yield unevaluated("error", "curve_distance", why, feature, contrast.segment)
            continue
        curve = _Changed(contrast, feature, pair, noise.points(feature), noise.curve(feature))
        yield curve.distance(policy.rule("curve_distance", feature))
        for name, check in (
            ("tail_distance", curve.tail),
            ("reversal", curve.reversal),
            ("new_cliff", curve.cliff),
        ):
            if seen := check(policy.rule(name, feature)):
                yield seen
        yield from (
            curve.declared_range(rule)
            for rule in policy.declared("range_distance")
            if rule.feature == feature
        )
    for rule in policy.declared("range_distance"):
        if rule.feature not in contrast.curves:
            yield without_its_feature(rule, contrast.candidate, contrast.segment)


def ordered_points(grid: Effect) -> Ints:
    """The positions of the points that lie in an order, which leaves out the missing one."""
    ordered = grid.kind != "categorical"
    return np.flatnonzero([ordered and value is not None for value in grid.values])


def span(grid: Effect, first: int, last: int) -> str:
    """Where some neighbouring points lie, such as "above 52,000"."""
    start, end = number(grid.values[first]), number(grid.values[last])
    top = len(ordered_points(grid)) - 1
    if first == last:
        return f"at {start}"
    if first == 0 and last < top:
        return f"for values up to {end}"
    if last == top and first > 0:
        return f"for values from {start} up"
    return f"between {start} and {end}"


@dataclass(frozen=True, eq=False)
class _Changed:
    """One feature's pair of curves. Retraining explains ``noise`` at a point, ``usual`` in all."""

    contrast: Contrast
    feature: str
    pair: CurvePair
    noise: Floats
    usual: float

    def distance(self, rule: Rule) -> Observation:
        seen = self._distance(rule, self.pair.weight, self._most_changed())
        return replace(seen, noise=self.usual)

    def tail(self, rule: Rule) -> Observation | None:
        grid = self.pair.grid
        if grid.kind != "numeric" or len(points := ordered_points(grid)) < 4:
            return None
        tails = []
        for order in (points, points[::-1]):
            reached = np.cumsum(grid.weight[order])
            count = np.searchsorted(reached, TAIL_SHARE * reached[-1]) + 1
            tails.append(np.isin(np.arange(len(self.noise)), order[:count]))
        seen = [self._distance(rule, self.pair.weight * tail, tail) for tail in tails]
        return seen[worst(rule, np.array([s.value for s in seen]), [s.noise for s in seen])]

    def declared_range(self, rule: Rule) -> Outcome:
        grid = self.pair.grid
        low = -np.inf if rule.low is None else rule.low
        high = np.inf if rule.high is None else rule.high
        edges = np.array([v if isinstance(v, int | float) else np.nan for v in grid.values])
        inside = (edges >= low) & (edges <= high)
        if grid.kind == "numeric" and not inside.any():  # The range lies within one bin.
            inside[:-1] = (edges[:-1] < low) & (edges[1:] > high)
            inside |= np.roll(inside, 1)
        if not grid.weight[inside].sum():
            status: Any = "skipped" if self.contrast.segment else "error"
            why = "no rows have a number in the declared range"
            return unevaluated(status, rule.check, why, self.feature, self.contrast.segment)
        return self._distance(rule, grid.weight * inside, inside)

    def reversal(self, rule: Rule) -> Observation | None:
        """The largest move between two points that both curves make, in opposite directions."""
        grid, points = self.pair.grid, self._supported()
        if len(points) < 2:
            return None
        old, new = (curve[points] - curve[points, None] for curve in (self.pair.old, self.pair.new))
        sizes = (
            np.where(old * new < 0, np.minimum(np.abs(old), np.abs(new)), 0) / self.contrast.unit
        )
        # The curves part by at least twice the size of a reversal.
        noise = np.hypot.outer(self.noise[points], self.noise[points])[..., None] / 2
        place = np.unravel_index(worst(rule, sizes, noise), sizes.shape)
        if not sizes[place]:
            return self._observed(rule, 0.0, "no part of its effect reversed")
        first, last, output = int(points[place[0]]), int(points[place[1]]), int(place[2])
        was, now = ("raise", "lowers") if old[place] > 0 else ("lower", "raises")
        subject, pair = self.contrast.subject(output), self.pair
        # A whole curve upside down comes from swapped codes or a reversed scale, not from labels.
        flipped = pair.size(pair.old + pair.new) < pair.size(pair.change) / 2
        if grid.kind == "categorical":
            where = f"at {number(grid.values[last])}"
            share = grid.weight[[first, last]].sum()
            one, other = (number(grid.values[at]) for at in (last, first))
            detail = (
                f'being "{one}" rather than "{other}" used to {was} {subject}, and now {now} it'
            )
        else:
            whole = span(grid, first, last), grid.weight[first : last + 1].sum()
            where, share = (None if flipped else self._parting(first, last, output)) or whole
            detail = f"a higher value used to {was} {subject}, and now {now} it {where}"
        detail += f" (by {amount(abs(new[place]))}; {percent(share)} of rows)"
        return self._observed(
            rule,
            sizes[place],
            detail,
            noise=noise[place[:2]][0],
            where=where,
            share=share,
            cause="broken_feature" if flipped else "changed_effect",
        )

    def _parting(self, first: int, last: int, output: int) -> tuple[str, float] | None:
        """If the curves agree on one side of a point, the other side and its share of the rows."""
        grid, points = self.pair.grid, self._supported()
        change = self.pair.change[:, output]
        parted = (change - change[first]) / (change[last] - change[first])
        start = first + int(np.flatnonzero(parted[first:last] < 0.2)[-1])
        end = start + int(np.argmax(parted[start : last + 1] > 0.8))
        before, after = (grid.weight[points[side]].sum() for side in (points < start, points > end))
        if before > max(after, 0.25) and parted[points[points >= end]].min() > 0.5:
            share = grid.weight[start + 1 : ordered_points(grid)[-1] + 1].sum()
            return f"above {number(grid.values[start])}", share
        if after > max(before, 0.25) and parted[points[points <= start]].max() < 0.5:
            return f"below {number(grid.values[end])}", grid.weight[:end].sum()
        return None

    def cliff(self, rule: Rule) -> Observation | None:
        """A step that is higher than the baseline's rise there and on either side of it."""
        grid, points = self.pair.grid, self._supported()
        if grid.kind == "categorical" or len(points) < 5:
            return None
        old, new = (np.diff(curve[points], axis=0) for curve in (self.pair.old, self.pair.new))
        around = [np.abs(np.pad(steps, ((1, 1), (0, 0)))) for steps in (old, new)]
        usual = around[0][:-2] + around[0][1:-1] + around[0][2:]
        sizes = np.abs(new) - np.maximum(usual, np.maximum(around[1][:-2], around[1][2:]))
        sizes = np.maximum(sizes, 0) / self.contrast.unit
        noise = np.hypot(self.noise[points[:-1]], self.noise[points[1:]])[:, None]
        step, output = map(int, np.unravel_index(worst(rule, sizes, noise), sizes.shape))
        if not sizes[step, output]:
            return self._observed(rule, 0.0, "it has no new step")
        first, last = points[step : step + 2]
        where = f"between {number(grid.values[first])} and {number(grid.values[last])}"
        share = grid.weight[last : points[-1] + 1].sum()
        detail = (
            f"{self.contrast.subject(output)} now jumps by {amount(new[step, output])} {where}, "
            f"where it used to move by {amount(old[step, output])} "
            f"({percent(share)} of rows lie beyond)"
        )
        return self._observed(
            rule, sizes[step, output], detail, noise=noise[step, 0], where=where, share=share
        )

    def _supported(self) -> Ints:
        grid = self.pair.grid
        if grid.kind == "categorical":
            return np.flatnonzero(grid.weight >= SUPPORT)
        points = ordered_points(grid)
        weight = grid.weight[points]
        below, above = np.cumsum(weight), np.cumsum(weight[::-1])[::-1]
        return np.asarray(points[np.minimum(below, above) >= SUPPORT])

    def _most_changed(self) -> Bools:
        """The point that adds most to the distance, with neighbours that moved the same way."""
        change, grid = self.pair.change, self.pair.grid
        peak = int(np.argmax(self.pair.weight * np.square(change).sum(axis=1)))
        chosen = np.arange(len(change)) == peak
        ordered = ordered_points(grid)
        alike = change @ change[peak] >= change[peak] @ change[peak] / 2
        for step in (-1, 1) if peak in ordered else ():
            at = peak + step
            while at in ordered and alike[at]:
                chosen[at] = True
                at += step
        return np.asarray(chosen)

    def _distance(self, rule: Rule, weight: Floats, told: Bools) -> Observation:
        """The root mean square change under some weights, told by the change at some points."""
        pair, unit = self.pair, self.contrast.unit
        weight = weight / max(weight.sum(), 1e-12)
        value = np.sqrt(weight @ np.square(pair.change).sum(axis=1)) / unit
        error = None
        if pair.replicates is not None:
            error = np.sqrt(np.square(pair.replicates).sum(axis=2) @ weight).std(ddof=1) / unit
        share = pair.grid.weight[told].sum()
        moved = pair.grid.weight[told] @ pair.change[told] / max(share, 1e-12)
        output = int(np.abs(moved).argmax())
        where = span(pair.grid, *np.flatnonzero(told)[[0, -1]])
        detail = (
            f"its effect on {self.contrast.subject(output)} is {amount(abs(moved[output]))} "
            f"{'higher' if moved[output] > 0 else 'lower'} {where} ({percent(share)} of rows)"
        )
        noise = np.sqrt(weight @ np.square(self.noise))
        return self._observed(
            rule,
            value,
            detail if value else "its effect is unchanged",
            noise=noise,
            error=error,
            where=where,
            share=share,
        )

    def _observed(self, rule: Rule, value: float, detail: str, **rest: Any) -> Observation:
        segment = self.contrast.segment
        return Observation(
            rule=rule, value=value, detail=detail, feature=self.feature, segment=segment, **rest
        )
