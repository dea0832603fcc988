"""Purification (Lengerich, Tan, Chang, Hooker and Caruana 2020)."""

from typing import Any, get_args

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..tables import listing, require_count
from .cascade import Weights, cascade
from .grids import Grid, Key, Table, cells_of, final_grids, shape_of
from .projection import project
from .reading import read_source
from .result import Purification, Remainder
from .source import Source
from .terms import Term

#: Past any of these, a model is not laid out exactly: its terms, their cells times the outputs,
#: and its terms times the rows.
MOST_TERMS = 6000
MOST_CELLS = 2**24
MOST_LOOKUPS = 2**30
#: The highest order that is fitted to deeper trees, unless another is asked for.
FITTED_ORDER = 3


def purify(
    model: Any,
    X: Any,
    *,
    weights: Weights = "empirical",
    order: int | None = None,
    pool: bool = True,
    seed: int = 0,
    positive: Any = None,
) -> Purification:
    """Rewrite a model so that no interaction holds anything that a lower order could.

    Predictions do not change. They are on the scale on which the leaves add up: the margin for
    boosted classifiers and log links, and probabilities for a forest.

    Parameters
    ----------
    model, X
        A fitted tree ensemble or an explainable boosting machine from interpret, and its rows.
    weights
        Under which each slice has mean zero: the rows in each cell, those plus one
        (``"laplace"``), or the same for all values that the model tells apart (``"uniform"``).
    order
        Terms of more features than this go into the remainder. By default every order is listed
        where that is affordable, and else the strongest terms up to order 3.
    pool
        With empirical weights, pool neighbouring slices of a table that is too fine for the rows.
        Otherwise every slice is purified, as published, and such an interaction can vanish.
    seed
        For the mixed rows that stand for uniform and Laplace weights with deep trees.
    positive
        See ``as_model``.
    """
    if weights not in get_args(Weights):
        raise InputError(f"There are no weights {weights!r}. Choose {listing(get_args(Weights))}.")
    if order is not None:
        order = require_count("order", order, 1, 100)
    source = read_source(model, X, positive)
    layout = _exact_layout(source)
    if layout is None:
        order = order or FITTED_ORDER
        tables = project(source, weights, order, seed)
        grids = _with_main_effects(source, {table.key: table.grid for table in tables}) or {}
    else:
        tables, grids = layout

    *pure, constant = cascade(tables, grids, source, weights, pool and layout is not None)
    stored = {table.key: table for table in tables}
    names = source.predictor.features
    terms = [
        Term(
            tuple(names[j] for j in table.key), variance, pooled, table,
            None if layout is None else stored.get(table.key) or _zero(table), source,
        )
        for table, variance, pooled in pure
        if order is None or len(table.key) <= order
    ]  # fmt: skip
    sums = source.sums(source.predictor.unchanged(np.arange(source.states.shape[1], dtype="i4")))
    intercept, remainder = constant.table.values, None
    if layout is None or len(terms) < len(pure):
        remainder = _remainder(terms, sums - intercept, order or 0, exact=layout is not None)
    interactions = [term for term in terms if len(term.features) > 1]
    return Purification(
        intercept=intercept,
        main_effects={term.name: term for term in terms if len(term.features) == 1},
        interactions={t.features: t for t in sorted(interactions, key=lambda t: -t.variance.sum())},
        remainder=remainder,
        variance=sums.var(axis=0),
        weights=weights,
        outputs=source.predictor.outputs,
        scale=source.scale,
        source=source,
    )


def _exact_layout(source: Source) -> tuple[list[Table], dict[Key, Grid]] | None:
    """The tables that the model stores and the grids of the pure terms, if they are affordable."""
    most_terms = len(source.states) + min(MOST_TERMS, MOST_LOOKUPS / source.states.shape[1])
    stored = source.stored_grids(most_terms)
    if stored is None:
        return None
    grids = _with_main_effects(source, dict(stored), most_terms, MOST_CELLS / len(source.intercept))
    return None if grids is None else (list(source.stored_tables(stored)), grids)


def _with_main_effects(
    source: Source, stored: dict[Key, Grid], most_terms: float = np.inf, most_cells: float = np.inf
) -> dict[Key, Grid] | None:
    """The final grids, with a main effect also for each feature that the model does not use."""
    for feature, count in enumerate(source.state_counts):
        if (feature,) not in stored:
            stored[feature,] = (cells_of(np.zeros(count, np.int32)),)
    return final_grids(stored.items(), most_terms, most_cells)


def _zero(like: Table) -> Table:
    shape = (*shape_of(like.grid), like.values.shape[-1])
    return Table(like.key, like.grid, np.broadcast_to(0.0, shape))


def _remainder(terms: list[Term], left: Floats, order: int, exact: bool) -> Remainder:
    for term in terms:
        left -= term.on_rows()
    holds = f"every term of more than {order} feature{'s' * (order > 1)}"
    if not exact:
        holds += ", weak interactions and fine detail"
    return Remainder(order + 1, left.var(axis=0), holds, left)
