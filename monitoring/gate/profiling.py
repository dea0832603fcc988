"""Measure a model on a table, once, for every later comparison."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from whydrift.explainers import Change, Curve, Predictor, a2d2e, ale, as_model, bind
from whydrift.explainers import Importance as Shuffled
from whydrift.explainers.arrays import Floats, Ints
from whydrift.explainers.errors import InputError
from whydrift.explainers.importance import Scoring
from whydrift.explainers.metrics import scorer_for
from whydrift.explainers.seeding import integers, permutations
from whydrift.monitoring.gate.extras import measure_extras
from whydrift.monitoring.gate.profiles import Effect, Importance, Measures, Profile
from whydrift.monitoring.gate.regions import measure_regions
from whydrift.monitoring.gate.sample import Sample
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.words import without_identifiers

#: The bootstrap replicates that a profile keeps: enough for a standard error.
REPLICATES = 40


@dataclass
class PerFeature:
    """What has been measured of each feature, on all rows or on a segment."""

    reliance: dict[str, Floats] = field(default_factory=dict)
    scores: dict[str, Floats] = field(default_factory=dict)
    ale: dict[str, Effect] = field(default_factory=dict)
    a2d2e: dict[str, Effect] = field(default_factory=dict)


#: A share of a profile's work, by segment (None for all rows). It holds nothing per row.
Block = dict[str | None, PerFeature]


def profile(
    model: Any,
    X: Any,
    y: Any = None,
    settings: Settings | None = None,
    seed: int = 0,
    *,
    segments: Any = None,
    weights: Any = None,
    measured: Sequence[Block] = (),
) -> Profile:
    """Measure what a model relies on, and how.

    Parameters
    ----------
    model, X, y
        A fitted model, and rows that it was not fitted on. Use the same rows for every version.
        ``X`` may hold columns that the model does not use. Without ``y`` there is no score.
    settings, seed
        Profiles can be compared only if these agree.
    segments
        Columns, or names of columns of ``X``. Each of their levels is also measured alone.
    weights
        One weight per row, or a column's name, for the score and the importances.
    measured
        What `measure_block` gave for the same arguments. It is not measured again.
    """
    settings = settings or Settings()
    whole, parts, sample, predictor, scoring = _set_up(
        model, X, y, weights, segments, settings, seed
    )

    def measure(part: str | None, predictor: Predictor, scoring: Scoring | None) -> Measures:
        return _measure(predictor, scoring, settings, seed, [block[part] for block in measured])

    overall = measure(None, predictor, scoring)
    ranked = sorted(predictor.features, key=lambda name: (-overall.reliance[name].mean(), name))
    return Profile(
        settings=settings,
        seed=int(seed),
        data=sample.digest(),
        columns=sample.column_digests(),
        features=predictor.features,
        dtypes=dict(predictor.model.dtypes),
        task=predictor.model.task,
        scale=predictor.model.scale,
        outputs=predictor.outputs,
        path=predictor.path,
        overall=overall,
        predictions=predictor.predictions,
        regions=measure_regions(sample.named, ranked, *_row_values(predictor, scoring)),
        segments={
            segment[0]: measure(*segment)
            for segment in _segments(predictor, scoring, whole, parts, settings, seed)
        },
        small_segments={
            name: len(rows) for name, rows in parts.items() if len(rows) < settings.min_segment_rows
        },
        extras=measure_extras(predictor, sample, settings, seed),
    )


def measure_block(
    model: Any,
    X: Any,
    y: Any = None,
    settings: Settings | None = None,
    seed: int = 0,
    *,
    segments: Any = None,
    weights: Any = None,
    block: int,
    blocks: int,
) -> Block:
    """Do one of at least two shares of a profile's work, for `profile` to put together.

    The first is A2D2E, whose predictions serve all features at once. The others divide the
    features among them.
    """
    settings = settings or Settings()
    whole, parts, _, predictor, scoring = _set_up(model, X, y, weights, segments, settings, seed)

    def share(predictor: Predictor, scoring: Scoring | None) -> PerFeature:
        if block == 0:
            return PerFeature(a2d2e=_curves(a2d2e, predictor, predictor.features, settings, seed))
        names = predictor.features[block - 1 :: blocks - 1]
        return _measure_features(predictor, scoring, names, settings, seed)

    found: Block = {None: share(predictor, scoring)}
    for name, bound, scored in _segments(predictor, scoring, whole, parts, settings, seed):
        found[name] = share(bound, scored)
    return found


def _set_up(
    model: Any, X: Any, y: Any, weights: Any, segments: Any, settings: Settings, seed: int
) -> tuple[Sample, dict[str, Ints], Sample, Predictor, Scoring | None]:
    """All rows, their segments, the measured rows, and the model bound and scored on those."""
    model = as_model(model, settings.scale, settings.positive)
    whole = Sample.read(model, X, y, weights, segments)
    parts = whole.segments()
    sample = whole.capped(settings.max_rows, seed)
    predictor = bind(model, sample.X, sample.target)
    scoring = sample.scoring(predictor, settings.metric)
    return whole, parts, sample, predictor, scoring


def _segments(
    overall: Predictor,
    scored: Scoring | None,
    whole: Sample,
    parts: dict[str, Ints],
    settings: Settings,
    seed: int,
) -> Iterator[tuple[str, Predictor, Scoring | None]]:
    """The segments that are large enough to measure."""
    for name, rows in parts.items():
        if len(rows) < settings.min_segment_rows:
            continue
        sample = whole.take(rows).capped(settings.max_rows, seed)
        predictor = bind(overall.model, sample.X)
        scoring = None
        with suppress(InputError):  # A segment of one class, or without labels, has no score.
            scoring = sample.scoring(predictor, scored.metric if scored else None)
        yield name, predictor, scoring


def _measure(
    predictor: Predictor,
    scoring: Scoring | None,
    settings: Settings,
    seed: int,
    shares: list[PerFeature],
) -> Measures:
    def joined(measure: str) -> dict[str, Any]:
        found = {name: value for share in shares for name, value in vars(share)[measure].items()}
        return {name: found[name] for name in predictor.features if name in found}

    done = joined("ale")
    lacking = [name for name in predictor.features if name not in done]
    shares = [*shares, _measure_features(predictor, scoring, lacking, settings, seed)]
    corners = joined("a2d2e") or _curves(a2d2e, predictor, predictor.features, settings, seed)
    scores = np.array(list(joined("scores").values()))
    return Measures(
        rows=len(predictor.frame),
        mean=predictor.predictions.mean(axis=0),
        spread=predictor.predictions.std(axis=0),
        reliance=joined("reliance"),
        curves={"ale": joined("ale"), "a2d2e": corners},
        importance=_importance(scoring, scores, seed) if scoring else None,
    )


def _measure_features(
    predictor: Predictor,
    scoring: Scoring | None,
    names: Sequence[str],
    settings: Settings,
    seed: int,
) -> PerFeature:
    found = PerFeature()
    if not names:
        return found
    rows = scoring.labels.rows if scoring else np.arange(len(predictor.frame))
    own = predictor.predictions[rows]
    answers = predictor.vary(_shuffles(names, rows, settings.repeats, seed), rows)
    for name, answer in zip(names, answers, strict=True):
        # Halved, so that it is the standard deviation of the feature's part in an additive model.
        found.reliance[name] = np.sqrt(np.square(answer - own).mean(axis=1).sum(axis=1) / 2)
        if scoring and scoring.predictor is predictor:
            found.scores[name] = scoring.scorer(answer)
    if scoring and not found.scores:  # The curves are on margins, and the score on probabilities.
        scores = scoring.scores(_shuffles(names, rows, settings.repeats, seed))
        found.scores = dict(zip(names, scores.reshape(len(names), -1), strict=True))
    found.ale = _curves(ale, predictor, names, settings, seed)
    return found


def _curves(
    method: Callable[..., Any],
    predictor: Predictor,
    names: Sequence[str],
    settings: Settings,
    seed: int,
) -> dict[str, Effect]:
    effects = method(predictor, predictor.frame, features=names, bins=settings.bins, seed=seed)
    return {name: _effect(curve) for name, curve in effects.curves.items()}


def _shuffles(names: Sequence[str], rows: Ints, repeats: int, seed: int) -> Iterator[Change]:
    for name in names:
        yield Change((name,), rows[permutations(repeats, len(rows), seed, "shuffle", name)])


def _importance(scoring: Scoring, scores: Floats, seed: int) -> Importance:
    names = scoring.predictor.features
    raw = scoring.score - scores.reshape(len(names), -1)
    found = Shuffled(names, raw, scoring.metric, scoring.score, "difference", 0, "")
    return Importance(
        metric=scoring.metric,
        score=scoring.score,
        chance=_chance_score(scoring),
        score_replicates=_resampled_scores(scoring, seed),
        raw=dict(zip(names, raw, strict=True)),
        lower=dict(zip(names, found.lower.tolist(), strict=True)),
        upper=dict(zip(names, found.upper.tolist(), strict=True)),
    )


def _chance_score(scoring: Scoring) -> float:
    """The score of predicting the mean outcome for every row."""
    labels = scoring.labels
    mean = np.average(labels.truth, axis=0, weights=labels.weights)
    return float(scoring.scorer(np.tile(mean, (1, len(labels.rows), 1)))[0])


def _resampled_scores(scoring: Scoring, seed: int) -> Floats:
    """A Bayesian bootstrap of the score. It reweighs rows, so a rare class is never lost."""
    labels, steps = scoring.labels, 2**30
    predictions = scoring.predictor.predictions[labels.rows][None]
    scores = []
    for replicate in range(REPLICATES):
        weights = -np.log(
            (integers(steps, len(labels.rows), seed, "score", replicate) + 0.5) / steps
        )
        if labels.weights is not None:
            weights *= labels.weights
        reweighed = replace(labels, weights=weights)
        scorer = scorer_for(scoring.metric, reweighed, scoring.predictor.model.scale)
        scores.append(scorer(predictions)[0])
    return np.array(scores)


def _effect(curve: Curve) -> Effect:
    values = [
        None if pd.isna(value) else value if isinstance(value, str | int | float) else str(value)
        for value in pd.Series(curve.values, dtype=curve.values.dtype).tolist()
    ]
    return Effect(
        kind=curve.kind,
        values=without_identifiers(values, curve.count.tolist()),
        effect=curve.effect.copy(),
        lower=curve.lower,
        upper=curve.upper,
        count=curve.count.astype(float),
        weight=curve.weight,
        replicates=curve.replicates[:REPLICATES].copy(),
    )


def _row_values(predictor: Predictor, scoring: Scoring | None) -> tuple[Floats, Floats]:
    """Each row's prediction, and the variance of its outcome; zero if that is unknown."""
    predictions, scale = predictor.predictions, predictor.model.scale
    if scale == "probability":
        return predictions, predictions * (1 - predictions)
    scatter = np.zeros_like(predictions)
    if scale == "margin":
        # A margin is as uncertain as its probability, divided by the link's slope.
        scatter += np.minimum(2 + 2 * np.cosh(np.clip(predictions, -5, 5)), 12)
    elif scoring:
        squares = np.square(scoring.labels.truth - predictions[scoring.labels.rows])
        scatter += squares.mean(axis=0)
        scatter[scoring.labels.rows] = squares
    return predictions, scatter
