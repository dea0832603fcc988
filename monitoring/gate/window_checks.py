"""Checks of fresh rows against reference rows. Each allows for sampling at the windows' sizes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import hypergeom

from whydrift.explainers import Change, Predictor
from whydrift.explainers.arrays import Floats, Ints
from whydrift.explainers.effects.axes import numbers_of
from whydrift.explainers.importance import Scoring
from whydrift.explainers.labels import Labels
from whydrift.explainers.metrics import scorer_for
from whydrift.explainers.seeding import generator
from whydrift.monitoring.gate.conditions import MAX_LEVELS, conditions
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.sample import MIN_ROWS
from whydrift.monitoring.gate.transport import transport
from whydrift.monitoring.gate.verdict import Cause
from whydrift.monitoring.gate.words import amount, number, percent, subject

#: At most this share of windows has any input called shifted by sampling alone.
INPUT_RISK = 0.01
_QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True, eq=False)
class Windows:
    """A model bound to one table: ``split`` reference rows, then the fresh ones."""

    predictor: Predictor
    split: int
    policy: Policy
    seed: int

    @cached_property
    def unit(self) -> float:
        old, both = self.predictor.predictions[: self.split], self.predictor.predictions
        spreads = (np.linalg.norm(part.std(axis=0)) for part in (old, both))
        return next((float(each) for each in spreads if each > 1e-9 * np.abs(both).max()), 1.0)

    def input_checks(self) -> Iterator[Outcome]:
        """How far the fresh predictions move when one feature's shift is undone."""
        predictor, names = self.predictor, sorted(self.predictor.features)
        fresh = np.arange(self.split, len(predictor.frame))
        own = predictor.predictions[fresh]
        plans = [transport(predictor.column(name), self.split, self.seed) for name in names]
        changes = (Change((n,), donors[None]) for n, (donors, _) in zip(names, plans, strict=True))
        answers = predictor.vary(changes, fresh)
        for name, (_, groups), (undone,) in zip(names, plans, answers, strict=True):
            moved = own - undone
            # Averaging within groups of like rows cancels the model's small wiggles.
            sums = np.array([np.bincount(groups, column) for column in moved.T])
            size = max(np.linalg.norm(sums, axis=0).sum() / len(own), _distance(own, undone))
            strength, where, before, after = self._evidence(name, INPUT_RISK / len(names))
            output = int(np.abs(moved.mean(axis=0)).argmax())
            net = moved[:, output].mean()
            effect = (
                f"{'raises' if net > 0 else 'lowers'} {self._subject(output)} by {amount(abs(net))}"
                if abs(net) > size / 2
                else f"moves {self._subject(output)} by {amount(size)}, up or down"
            )
            yield Observation(
                rule=self.policy.rule("input_shift", name),
                value=size / self.unit,
                # What a shift of this shape would do, were it just too small to be certain.
                noise=size / self.unit / max(strength, 0.1),
                feature=name,
                detail=(
                    f"it is {where} in {percent(after)} of the fresh rows, against "
                    f"{percent(before)} before; on average its shift {effect}"
                    if where
                    else "it is the same in both windows"
                ),
                cause=_cause(predictor.column(name), self.split),
                where=where,
                share=after if where else None,
                blame=size / self.unit,
            )

    def _evidence(self, name: str, risk: float) -> tuple[float, str | None, float, float]:
        """The condition whose share changed most surely, by Fisher's exact test.

        Its strength is above 1 if the change is certain at this risk.
        """
        column = self.predictor.column(name)
        found = conditions(column, 3)
        if not found:
            return 0.0, None, 0.0, 0.0
        rows, fresh = len(column), len(column) - self.split
        total = np.array([each.rows.sum() for each in found])
        new = np.array([each.rows[self.split :].sum() for each in found])
        before, after = (total - new) / self.split, new / fresh
        scores = (after - before) / np.sqrt(total * (rows - total))
        # Of two conditions that say the same, name the one that grew.
        top = int(np.argmax(np.abs(scores) * np.where(scores > 0, 1.1, 1)))
        law = hypergeom(rows, total[top], fresh)
        chance = max(min(law.cdf(new[top]), law.sf(new[top] - 1)), 1e-300)
        strength = ndtri(chance) / ndtri(risk / len(found) / 2)
        return float(strength), found[top].text, float(before[top]), float(after[top])

    def output_check(self) -> Observation:
        both = self.predictor.predictions
        old, new = both[: self.split], both[self.split :]
        usual = np.quantile(both, _QUANTILES, axis=0)
        output = int(np.abs(new.mean(axis=0) - old.mean(axis=0)).argmax())
        was, now = old[:, output], new[:, output]
        noise = self._by_chance(self.split, len(both), lambda rows: _distance(both[rows], usual))
        return Observation(
            rule=self.policy.rule("output_shift"),
            value=_distance(old, new) / self.unit,
            noise=noise / self.unit,
            detail=(
                f"{self._subject(output)} averages {number(now.mean())} "
                f"(spread {amount(now.std())}), against {number(was.mean())} "
                f"(spread {amount(was.std())}) before"
            ),
            cause="drifted_data",
        )

    def labelled_checks(self, scoring: Scoring | None, metric: str | None) -> Iterator[Outcome]:
        split = int((scoring.labels.rows < self.split).sum()) if scoring else 0
        if not scoring or not metric or min(split, len(scoring.labels.rows) - split) < MIN_ROWS:
            why = f"it needs at least {MIN_ROWS} labels in each window"
            yield from (
                unevaluated("skipped", c, why) for c in ("outcome_shift", "window_score_drop")
            )
            return
        yield self._outcome_check(scoring, split)
        yield self._score_check(scoring, metric, split)

    def _outcome_check(self, scoring: Scoring, split: int) -> Outcome:
        if scoring.predictor.model.scale == "margin":
            return unevaluated("skipped", "outcome_shift", "the model gives no probabilities")
        truth, predicted = scoring.labels.truth, scoring.predictor.predictions[scoring.labels.rows]
        errors = truth - predicted
        unit = float(np.linalg.norm(predicted[:split].std(axis=0))) or self.unit
        change, usual = (
            errors[split:].mean(axis=0) - errors[:split].mean(axis=0),
            errors.mean(axis=0),
        )
        output = int(np.abs(change).argmax())
        noise = self._by_chance(
            split,
            len(errors),
            lambda rows: float(np.linalg.norm(errors[rows].mean(axis=0) - usual)),
        )
        return Observation(
            rule=self.policy.rule("outcome_shift"),
            value=float(np.linalg.norm(change)) / unit,
            noise=noise / unit,
            detail=(
                f"fresh outcomes average {number(truth[split:, output].mean())} where the model "
                f"predicts {number(predicted[split:, output].mean())}; before, they averaged "
                f"{number(truth[:split, output].mean())} where it predicted "
                f"{number(predicted[:split, output].mean())}"
            ),
            cause="drifted_data",
        )

    def _score_check(self, scoring: Scoring, metric: str, split: int) -> Outcome:
        labels, scale = scoring.labels, scoring.predictor.model.scale
        predicted = scoring.predictor.predictions[labels.rows]

        def score(rows: Ints, predictions: Floats = predicted) -> float:
            truth = labels.truth[rows]
            if not np.ptp(truth, axis=0).all() and not metric.startswith("neg_"):
                return np.nan
            part = Labels(np.arange(len(rows)), truth, None, labels.classified)
            return float(scorer_for(metric, part, scale)(predictions[rows][None])[0])

        rows = np.arange(len(predicted))
        old, new, both = score(rows[:split]), score(rows[split:]), score(rows)
        if np.isnan(old + new):
            why = f"{metric} is undefined, because a class is absent from a window"
            return unevaluated("skipped", "window_score_drop", why)
        constant = np.broadcast_to(labels.truth[:split].mean(axis=0), predicted.shape)
        lead = max(old - score(rows[:split], constant), 0.05 * abs(old), 1e-12)
        side = 1 if split >= len(rows) - split else -1
        noise = self._by_chance(split, len(rows), lambda some: side * (both - score(some)))
        return Observation(
            rule=self.policy.rule("window_score_drop"),
            value=(old - new) / lead,
            noise=noise / lead,
            detail=f"the score ({metric}) went from {number(old)} to {number(new)}",
            cause="drifted_data",
        )

    def _by_chance(self, split: int, rows: int, departure: Callable[[Ints], float]) -> float:
        """The largest gap between the windows that dealing the rows at random explains.

        ``departure`` measures how far the smaller window's rows lie from all rows together.
        """
        size, random = min(split, rows - split), generator(self.seed, "windows")
        draws = int(np.clip(300_000 // size, 60, 1000))
        seen = [departure(random.choice(rows, size, replace=False)) for _ in range(draws)]
        found = np.array([each for each in seen if np.isfinite(each)] or [0.0])
        return float(max(found.max(), found.mean() + 3.5 * found.std())) * rows / (rows - size)

    def _subject(self, output: int) -> str:
        model = self.predictor.model
        return subject(model.task, model.scale, self.predictor.outputs, output)


def _distance(one: Floats, other: Floats) -> float:
    """The earth mover's distance between two distributions of predictions, over all outputs."""
    first, second = (
        np.sort(each, axis=0)[(_QUANTILES * len(each)).astype(int)] for each in (one, other)
    )
    return float(np.linalg.norm(np.abs(first - second).mean(axis=0)))


def _cause(column: pd.Series, split: int) -> Cause:
    """A feature that went missing, got stuck or changed its unit is broken, not drifting."""
    old, new = column.iloc[:split], column.iloc[split:]
    broken = new.isna().mean() > old.isna().mean() + 0.2
    broken |= new.nunique() == 1 and old.nunique() > MAX_LEVELS
    if (numbers := numbers_of(column)) is not None and not broken:
        small, large = sorted(pd.Series(abs(part)).median() for part in np.split(numbers, [split]))
        broken = large > 8 * small > 0
    return "broken_feature" if broken else "drifted_data"
