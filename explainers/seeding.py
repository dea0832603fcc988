"""Randomness that depends on a seed and on names, never on order, threads or the model."""

import hashlib
import json

import numpy as np

from .arrays import Ints
from .errors import InputError
from .parallel import inline, kernel


def stream(seed: int, *names: object) -> np.uint64:
    """The start of the random stream that belongs to this seed and these names."""
    if not isinstance(seed, int | np.integer):
        raise InputError(f"seed must be a whole number, such as 0, not {seed!r}.")
    text = json.dumps([int(seed), *map(str, names)])
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little"))


def generator(seed: int, *names: object) -> np.random.Generator:
    """A NumPy generator that belongs to this seed and these names."""
    return np.random.default_rng(int(stream(seed, *names)))


def permutations(count: int, size: int, seed: int, *names: object, first: int = 0) -> Ints:
    """Permutations ``first`` to ``first + count`` of ``range(size)``, one per row of the result.

    They come from SplitMix64 rather than NumPy, whose streams may change between releases.
    """
    return _shuffled(stream(seed, *names), first, count, size)


def sample_rows(rows: int, limit: int | None, seed: int, *names: object) -> Ints:
    """At most ``limit`` of the row positions, in ascending order."""
    if limit is None or rows <= limit:
        return np.arange(rows)
    return np.sort(permutations(1, rows, seed, "rows", *names)[0, :limit])


def integers(below: int, size: int, seed: int, *names: object, first: int = 0) -> Ints:
    """Draws ``first`` to ``first + size`` of whole numbers from zero up to ``below``."""
    return _drawn(stream(seed, *names), first, size, below)


@inline
def _draw(start: np.uint64, index: int, below: int) -> np.uint64:
    bits = start + np.uint64(0x9E3779B97F4A7C15) * np.uint64(index + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((bits >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32)


@kernel
def _drawn(start: np.uint64, first: int, size: int, below: int) -> Ints:
    draws = np.empty(size, np.int32)
    for index in range(size):
        draws[index] = _draw(start, first + index, below)
    return draws


@kernel
def _shuffled(start: np.uint64, first: int, count: int, size: int) -> Ints:
    orders = np.empty((count, size), np.int32)
    for k, order in enumerate(orders):
        for position in range(size):
            other = _draw(start, (first + k) * size + position, position + 1)
            order[position] = order[other]
            order[other] = position
    return orders
