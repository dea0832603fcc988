"""Optional measures, taken if ``Settings.extras`` names them. Each gives plain data and arrays.

One that does not apply to a model or table gives the reason instead, as text.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from whydrift import explainers
from whydrift.explainers import Predictor
from whydrift.explainers.arrays import Floats
from whydrift.explainers.effects.axes import Axis, axis_of
from whydrift.explainers.errors import ModelError
from whydrift.explainers.seeding import sample_rows
from whydrift.monitoring.gate.sample import Sample
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.words import without_identifiers

#: Shapley values are of this many rows, against a background of this many.
EXPLAINED_ROWS, BACKGROUND_ROWS = 400, 50
STRONGEST_PAIRS = 10


def _importance(
    predictor: Predictor, sample: Sample, settings: Settings, seed: int, **how: Any
) -> Any:
    if sample.y is None:
        return "there are no labels to score against"
    found = explainers.permutation_importance(
        predictor,
        predictor.frame,
        sample.target,
        metric=settings.metric,
        repeats=settings.repeats,
        seed=seed,
        sample_weight=sample.weight,
        **how,
    )
    return [
        {"members": sorted(found.groups.get(name, [name])), "raw": raw}
        for name, raw in zip(found.features, found.raw, strict=True)
    ]


def _shapley(predictor: Predictor, sample: Sample, settings: Settings, seed: int) -> Any:
    rows = len(predictor.frame)
    chosen = sample_rows(rows, EXPLAINED_ROWS, seed) if rows > EXPLAINED_ROWS else np.arange(rows)
    found = explainers.shap_values(
        predictor, predictor.frame, background=min(BACKGROUND_ROWS, rows), rows=chosen, seed=seed
    )
    return {
        "scale": found.scale,
        "predictions": predictor.predictions[chosen],
        "values": dict(zip(found.features, np.moveaxis(found.values, 1, 0), strict=True)),
    }


def _interactions(predictor: Predictor, sample: Sample, settings: Settings, seed: int) -> Any:
    count = len(predictor.features)
    if count < 2:
        return "the model has only one feature"
    pairs = count * (count - 1) // 2
    found = explainers.ale_2d(predictor, predictor.frame, min(STRONGEST_PAIRS, pairs), seed=seed)
    return {
        "complete": len(found.surfaces) == pairs,
        "pairs": [[*sorted(pair), float(each.rms)] for pair, each in found.surfaces.items()],
    }


def _purified(predictor: Predictor, sample: Sample, settings: Settings, seed: int) -> Any:
    """Main effects averaged in the table's own bins, since two versions split differently."""
    try:
        found = explainers.purify(predictor, predictor.frame, order=2, seed=seed)
    except ModelError:
        return "only tree ensembles and explainable boosting machines can be purified"
    effects = {}
    for name, term in found.main_effects.items():
        pure = term.on_rows()
        raw = np.zeros_like(pure) if term.stored is None else term.stored.at(found.source.states)
        axis = axis_of(predictor.column(name), settings.bins)
        effects[name] = _binned(axis, raw=raw - raw.mean(axis=0), pure=pure)
    return {
        "scale": found.scale,
        "spread": float(np.sqrt(found.variance.sum())),
        "effects": effects,
    }


def _binned(axis: Axis, **columns: Floats) -> dict[str, Any]:
    """Means of per-row values in each bin, named by its upper edge, or level. None is missing."""
    cells, position, count = np.unique(axis.cells, return_inverse=True, return_counts=True)
    edge = axis.kind == "numeric" and len(axis.values) > 1
    points = [v if isinstance(v, str | int | float) else str(v) for v in axis.values.tolist()]
    means = {
        name: np.array([np.bincount(position, each) / count for each in values.T]).T
        for name, values in columns.items()
    }
    named = [points[cell + edge] if cell >= 0 else None for cell in cells]
    named = without_identifiers(named, count.tolist())
    return {"values": named, "count": count.astype(float), **means}


_MEASURES: dict[str, Callable[[Predictor, Sample, Settings, int], Any]] = {
    "grouped_importance": partial(_importance, groups="auto"),
    "conditional_importance": partial(_importance, method="conditional"),
    "shap": _shapley,
    "reasons": _shapley,
    "interactions": _interactions,
    "purified": _purified,
}


def measure_extras(
    predictor: Predictor, sample: Sample, settings: Settings, seed: int
) -> dict[str, Any]:
    needed = dict.fromkeys(_MEASURES[name] for name in settings.extras)
    taken = {measure: measure(predictor, sample, settings, seed) for measure in needed}
    return {name: taken[_MEASURES[name]] for name in settings.extras}
