"""Rows as patterns of bits that say which tests they fail. Equal patterns form a class."""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import kernel
from ..trees.states import CHILD, FEATURE, LISTED, LOW, SPAN

#: A pattern is held in words of this many bits, as many as it needs.
WORD = 32
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mark_failures(
    splits: Ints, members: Array, parent: Ints, branches: Ints, bits: Ints, tests: int,
    words: int, states: Ints, rows: int, patterns: Array,
) -> None:  # fmt: skip
    """Set ``bits[k]`` in the patterns (words, rows) of rows that would not take ``branches[k]``."""
    for word in range(words):
        for i in range(rows):
            patterns[word, i] = 0
    for k in range(tests):
        node = parent[branches[k]]
        feature, low, span = splits[node, FEATURE], splits[node, LOW], splits[node, SPAN]
        word, bit = bits[k] // WORD, np.uint32(1 << bits[k] % WORD)
        if_inside = bit if branches[k] == splits[node, CHILD] else np.uint32(0)
        if_outside = np.uint32(bit - if_inside)
        if span == LISTED:
            for i in range(rows):
                inside = members[np.uint32(low + states[feature, i])]
                patterns[word, i] |= if_outside ^ (bit * inside)
        else:
            for i in range(rows):
                within = np.uint32(states[feature, i] - low) < np.uint32(span)
                patterns[word, i] |= if_inside if within else if_outside


@kernel
def classify(
    patterns: Array, bits: int, rows: int, asked: int, weights: Floats,
    table: Ints, keys: Array, classes: Array, firsts: Array, totals: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Fill in each row's class, and each class's first row and total weight.

    Classes are numbered as they appear, so those of the first ``asked`` rows come first. Gives
    the number of classes, and of these. ``table`` and ``keys`` are room to work in.
    """
    size_bits = 1
    while size_bits < bits and 1 << size_bits < 2 * rows:
        size_bits += 1
    shift, last = np.uint64(64 - size_bits), np.uint64((1 << size_bits) - 1)
    count = 0
    for word in range((bits + WORD - 1) // WORD):
        for at in range(1 << size_bits):
            table[at] = -1
        count = 0
        if bits == size_bits:
            for i in range(rows):
                found = table[patterns[0, i]]
                if found < 0:
                    found = table[patterns[0, i]] = count
                    firsts[count], totals[count] = i, 0
                    count += 1
                classes[i] = found
            break
        for i in range(rows):
            key = np.uint64(patterns[word, i])
            if word:  # Each further word splits the classes that the words before it made.
                key |= np.uint64(classes[i]) << np.uint64(WORD)
            place = (key * GOLDEN) >> shift
            while table[place] >= 0 and keys[np.uint32(table[place])] != key:
                place = (place + np.uint64(1)) & last
            if table[place] < 0:
                table[place], keys[count], firsts[count], totals[count] = count, key, i, 0
                count += 1
            classes[i] = table[place]
    for i in range(rows):
        totals[classes[i]] += weights[i]
    leading = count
    while firsts[leading - 1] >= asked:
        leading -= 1
    return count, leading
