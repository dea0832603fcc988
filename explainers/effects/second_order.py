"""Second-order accumulated local effects (Apley and Zhu 2020)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..models.adapter import Scale
from ..predictors import Predictor, bind
from ..seeding import sample_rows
from ..tables import chosen_features, require_count
from .ladders import Ladder
from .local import axes_of
from .pairs import likely_pairs, vary_pair
from .surfaces import Pair, Surface, Surfaces

MOST_BINS = 200
MOST_CHOSEN_PAIRS = 1000
#: Likely pairs are ranked on so many rows in turn, and only the best are measured on all.
RANKING_ROWS = (2000, 10_000)
#: The rows whose corners are held at once.
BLOCK = 2**15


def ale_2d(
    model: Any,
    X: Any,
    pairs: Any = 5,
    *,
    bins: int = 10,
    seed: int = 0,
    scale: Scale | None = None,
    positive: Any = None,
) -> Surfaces:
    """Measure what pairs of features do together, with both main effects taken out.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to explain it on.
    pairs
        Pairs of names or positions, or how many of the strongest pairs to find.
    bins
        Quantile bins for each feature, as in ``ale``. A cell without rows borrows from the
        nearest cell that has some, and is marked as empty.
    seed
        For the rows on which pairs are chosen; a surface is not random.
    scale, positive
        See ``as_model``. On probabilities, even an additive classifier has interactions.
    """
    bins = require_count("bins", bins, 1, MOST_BINS)
    predictor = bind(model, X, scale=scale, positive=positive)
    if pairs is None or isinstance(pairs, int | np.integer):
        count = require_count("pairs", 5 if pairs is None else pairs, 1, MOST_CHOSEN_PAIRS)
        surfaces = _strongest(predictor, count, bins, seed)
    else:
        named = _named_pairs(pairs, predictor.features)
        ladders, rows = _ladders(predictor, named, bins), np.arange(len(predictor.frame))
        surfaces = [_surface(predictor, ladders[a], ladders[b], rows) for a, b in named]
    by_pair = {surface.features: surface for surface in surfaces}
    return Surfaces(by_pair, predictor.outputs, predictor.model.scale, predictor.path)


def _named_pairs(asked: Any, known: tuple[str, ...]) -> list[Pair]:
    def is_name(item: Any) -> bool:
        return isinstance(item, str) or not isinstance(item, Iterable)

    listed = [asked] if is_name(asked) else list(asked)
    pairs: dict[Pair, None] = {}
    for pair in [listed] if all(map(is_name, listed)) else listed:
        names = () if is_name(pair) or not len(pair) else chosen_features(pair, known)
        if len(names) != 2:
            raise InputError(
                f"{pair!r} is not a pair of two different features. Pass a list such as "
                "[('age', 'income')], or how many of the strongest pairs to find."
            )
        pairs[names[0], names[1]] = None
    return list(pairs)


def _ladders(predictor: Predictor, pairs: list[Pair], bins: int) -> dict[str, Ladder]:
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    axes = axes_of(predictor, names, bins, "right")
    return {name: Ladder(axis, predictor.column(name), bins) for name, axis in axes.items()}


def _strongest(predictor: Predictor, count: int, bins: int, seed: int) -> list[Surface]:
    if len(predictor.features) < 2:
        raise InputError("The model has one feature, so there are no pairs. Use ale instead.")
    pairs = likely_pairs(predictor, 3 * count + 10, seed)
    ladders = _ladders(predictor, pairs, bins)

    def ranked(pairs: list[Pair], rows: Ints) -> list[Surface]:
        surfaces = (_surface(predictor, ladders[a], ladders[b], rows) for a, b in pairs)
        return sorted(surfaces, key=lambda surface: -round(surface.strength, 9))

    rows = len(predictor.frame)
    for sample, spare in zip(RANKING_ROWS, (2 + count // 3, 0), strict=True):
        if rows > 2 * sample:
            sampled = ranked(pairs, sample_rows(rows, sample, seed, "pairs"))
            pairs = [surface.features for surface in sampled[: count + spare]]
    return ranked(pairs, np.arange(rows))[:count]


def _surface(predictor: Predictor, first: Ladder, second: Ladder, rows: Ints) -> Surface:
    steps = _mean_differences(predictor, first, second, rows)
    along_second = np.einsum("kmo,qm->kqo", steps, second.climb)
    along_first = np.einsum("kmo,pk->mpo", steps, first.climb)
    effect = np.tensordot(first.climb, along_second, 1)

    # The accumulated surface has main effects of its own: measure them as ALE would.
    together = _cross_count(first.places[rows], second.places[rows], first.size, second.size)
    effect -= _main_effect(first, along_second, together @ second.spread)[:, None]
    effect -= _main_effect(second, along_first, together.T @ first.spread)
    weight = first.spread.T @ together @ second.spread / max(together.sum(), 1)
    effect -= np.tensordot(weight, effect, 2)

    rms = float(np.sqrt(np.tensordot(weight, effect**2, 2).sum()))
    spread = float(np.sqrt(predictor.predictions.var(axis=0).sum()))
    varies = spread > 1e-12 * np.abs(predictor.predictions).max()
    return Surface(
        features=(first.axis.feature, second.axis.feature),
        kinds=(first.axis.kind, second.axis.kind),
        values=(first.values, second.values),
        has_missing=(first.has_missing, second.has_missing),
        effect=effect,
        count=together,
        empty=(together == 0) & np.outer(first.holds_rows, second.holds_rows),
        weight=weight,
        rms=rms,
        strength=rms / spread if varies else 0.0,
    )


def _cross_count(one: Ints, other: Ints, height: int, width: int) -> Ints:
    cells = (one * width + other)[(one >= 0) & (other >= 0)]
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def _main_effect(ladder: Ladder, rises: Floats, rows: Floats) -> Floats:
    """Average each step's rise (steps, the other's points, outputs) over its rows, and climb."""
    weight = ladder.takers @ rows
    weight /= np.maximum(weight.sum(axis=1, keepdims=True), 1)
    return np.asarray(ladder.climb @ np.einsum("kq,kqo->ko", weight, rises))


def _mean_differences(predictor: Predictor, first: Ladder, second: Ladder, rows: Ints) -> Floats:
    """The mean second difference (steps, steps, outputs) of the rows that take each two steps."""
    shape = (first.step_count, second.step_count)
    cells = shape[0] * shape[1]
    sums, counts = np.zeros((len(predictor.outputs), cells)), np.zeros(cells)
    positions = (predictor.positions[first.axis.feature], predictor.positions[second.axis.feature])
    placed = rows[(first.axis.cells[rows] >= 0) & (second.axis.cells[rows] >= 0)]
    for start in range(0, len(placed), BLOCK):
        block = placed[start : start + BLOCK]
        (donors, moves), (other_donors, other_moves) = first.moves(block), second.moves(block)
        corners = vary_pair(predictor, positions, block, donors, other_donors)
        for steps, low, high in moves:
            rise = corners[high] - corners[low]
            for other_steps, other_low, other_high in other_moves:
                taken = (steps >= 0) & (other_steps >= 0)
                cell = (steps * shape[1] + other_steps)[taken]
                differences = (rise[other_high] - rise[other_low])[taken]
                counts += np.bincount(cell, minlength=cells)
                for total, values in zip(sums, differences.T, strict=True):
                    total += np.bincount(cell, values, cells)
    means = (sums / np.maximum(counts, 1)).T.reshape(*shape, len(sums))
    _fill_empty(means, counts.reshape(shape), first.midpoints, second.midpoints)
    return means


def _fill_empty(means: Floats, counts: Floats, across: Floats, down: Floats) -> None:
    """Give each cell without rows the mean of the nearest that has some, or of equally near ones.

    Steps to missing have no position, so they neither borrow nor lend.
    """
    known = counts[: len(across), : len(down)] > 0
    if not known.any():
        return
    k, m = np.nonzero(known)
    lent = means[k, m]
    for step in np.flatnonzero(~known.all(axis=1)):
        empty = np.flatnonzero(~known[step])
        distances = (across[step] - across[k]) ** 2 + (down[empty, None] - down[m]) ** 2
        nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + 1e-9)
        means[step, empty] = nearest @ lent / nearest.sum(axis=1, keepdims=True)
