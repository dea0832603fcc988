"""Questions about two features at once, and a quick search for the pairs that interact."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..arrays import Floats, Ints
from ..predictors import Change, Predictor
from ..predictors.base import BATCH_CELLS, batched
from ..seeding import integers
from .surfaces import Pair

SCREENING_ROWS = 256
#: Pairs are sought among at least this many features: those that interact most with any other.
SCREENED_FEATURES = 24


def vary_pair(
    predictor: Predictor, positions: tuple[int, int], rows: Ints, first: Ints, second: Ints
) -> Floats:
    """Predict each line of donors for one feature with each for the other.

    The donors are (lines, rows), and the answer is (lines, lines, rows, outputs).
    """
    corners = len(first) * len(second)
    step = max(1, BATCH_CELLS // (len(predictor.features) * corners))
    answers = []
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        donors = np.empty((len(predictor.features), len(first), len(second), len(rows[part])), "i4")
        donors[:] = rows[part]
        donors[positions[0]], donors[positions[1]] = first[:, None, part], second[:, part]
        answer = predictor.mix(donors.reshape(len(donors), -1))
        answers.append(answer.reshape(*donors.shape[1:], -1))
    return np.concatenate(answers, axis=2)


def likely_pairs(predictor: Predictor, count: int, seed: int) -> list[Pair]:
    """The pairs with the largest mean squared second difference between random rows' values.

    That is Liu and Owen's superset importance. It costs one prediction per pair and row, and is
    zero exactly for the pairs that do not interact.
    """
    names = sorted(predictor.features)
    if len(names) * (len(names) - 1) // 2 <= count:
        return list(combinations(names, 2))
    drawn = integers(len(predictor.frame), 2 * SCREENING_ROWS, seed, "pairs")
    rows, others = drawn.reshape(2, -1)
    rises = _rises(predictor, names, rows, others)
    enough = max(SCREENED_FEATURES, int(np.sqrt(4 * count)))
    if len(names) > enough:
        # If a feature acts alone, swapping it between two rows changes them by opposite amounts.
        back = _rises(predictor, names, others, rows)
        names = sorted(sorted(names, key=lambda name: -_power(rises[name] + back[name]))[:enough])
    pairs = list(combinations(names, 2))
    own = predictor.predictions[rows]
    scores = {
        (a, b): _power(both - own - rises[a] - rises[b])
        for (a, b), both in zip(pairs, _swapped(predictor, pairs, rows, others), strict=True)
    }
    return sorted(pairs, key=lambda pair: -scores[pair])[:count]


def _rises(predictor: Predictor, names: list[str], rows: Ints, donors: Ints) -> dict[str, Floats]:
    answers = predictor.vary((Change((name,), donors[None]) for name in names), rows)
    own = predictor.predictions[rows]
    return {name: answer[0] - own for name, answer in zip(names, answers, strict=True)}


def _swapped(predictor: Predictor, pairs: list[Pair], rows: Ints, others: Ints) -> Iterator[Floats]:
    for batch in batched(pairs, lambda _: len(rows) * len(predictor.features), BATCH_CELLS):
        donors = np.tile(rows, (len(predictor.features), len(batch), 1))
        for k, pair in enumerate(batch):
            donors[[predictor.positions[name] for name in pair], k] = others
        yield from predictor.mix(donors.reshape(len(donors), -1)).reshape(len(batch), len(rows), -1)


def _power(differences: Floats) -> float:
    return float(np.square(differences).sum())
