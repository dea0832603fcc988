"""Read an XGBoost booster. It goes left below a threshold, and compares in float32."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from ..arrays import Array, Floats
from ..models.additive import Link, identity, sigmoid, softmax
from .form import TreeEnsemble, column_reader, cut_apart, root_positions

#: By objective: the link, and what turns the stored base score into a margin.
LINKS: dict[str, tuple[Link, Link]] = {
    "binary:logistic": (sigmoid, logit),
    "reg:logistic": (sigmoid, logit),
    "multi:softmax": (softmax, identity),
    "multi:softprob": (softmax, identity),
    "count:poisson": (np.exp, np.log),
    "reg:gamma": (np.exp, np.log),
    "reg:tweedie": (np.exp, np.log),
    "survival:aft": (np.exp, np.log),
    "survival:cox": (np.exp, np.log),
}
UBJSON_TYPES = {"U": ">u1", "i": ">i1", "I": ">i2", "l": ">i4", "L": ">i8", "d": ">f4"}


def read_xgboost(
    booster: Any, rounds: int | None, missing: float, categories: Mapping[int, Any]
) -> TreeEnsemble | None:
    """The first ``rounds`` rounds, or all. None for a linear booster."""
    learner = json.loads(booster.save_config())["learner"]
    kind = learner["gradient_booster"]["name"]
    if kind == "gblinear":
        return None
    if rounds is not None and rounds < booster.num_boosted_rounds():
        booster = booster[:rounds]
    # The binary form is many times faster to write and to read than JSON.
    saved = bytes(booster.save_raw("ubj"))
    arrays = _typed_arrays(saved)
    left, sizes = arrays("left_children")
    right, _ = arrays("right_children")
    conditions, _ = arrays("split_conditions")
    roots = root_positions(sizes)
    tree_of = np.repeat(np.arange(len(sizes)), sizes)
    is_leaf = left < 0

    leaf_vectors, vector_sizes = arrays("leaf_weights")
    value = np.where(is_leaf, conditions, 0).astype(np.float64)[:, None]
    if len(leaf_vectors):  # A leaf's right child is then the position of its vector.
        width = len(leaf_vectors) // int(is_leaf.sum())
        starts = root_positions(vector_sizes // width)[tree_of]
        value = leaf_vectors.reshape(-1, width)[np.where(is_leaf, starts + right, 0)]
    cover = arrays("sum_hessian")[0].astype(np.float64)
    if not len(cover):  # XGBoost 3.1 keeps a vector in every node, and no counts.
        cover = np.full(len(left), np.nan)
        value = arrays("base_weights")[0].reshape(len(left), -1).astype(np.float64)
    outputs, tree_weights = _tree_roles(saved, len(sizes))

    # XGBoost lists the categories that go right, so those nodes are mirrored.
    split_nodes, split_counts = arrays("categories_nodes")
    mirrored = split_nodes.astype(np.intp) + np.repeat(roots, split_counts)
    sets = cut_apart(arrays("categories")[0], arrays("categories_sizes")[0])
    missing_left = arrays("default_left")[0].astype(bool)
    left[mirrored], right[mirrored] = right[mirrored], left[mirrored]
    missing_left[mirrored] ^= True

    def encoder(data: Any) -> Callable[[int], Floats]:
        read = column_reader(data, categories, absent=np.nan)

        def encode(position: int) -> Floats:
            values = read(position).astype(np.float32)
            return np.where(values == np.float32(missing), np.nan, values).astype(np.float64)

        return encode

    link, to_margin = LINKS.get(learner["objective"]["name"], (identity, identity))
    base_score = np.array(json.loads(learner["learner_model_param"]["base_score"]), np.float32)
    output_count = int(outputs.max()) + value.shape[1]
    return TreeEnsemble(
        encoder=encoder,
        intercept=np.zeros(output_count) + to_margin(base_score.astype(np.float64)),
        link=link,
        roots=roots,
        outputs=outputs,
        column=np.where(is_leaf, -1, arrays("split_indices")[0]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),
        missing_left=missing_left,
        left=left + roots[tree_of],
        right=right + roots[tree_of],
        value=value * tree_weights[tree_of, None],
        cover=cover,
        left_codes=dict(zip(mirrored.tolist(), sets, strict=True)),
        single_precision=True,
    )


def _tree_roles(saved: bytes, trees: int) -> tuple[Array, Floats]:
    """Each tree's output, and its weight, which is 1 unless trees were dropped out.

    In these two lists, a type's letter stands before each number.
    """
    position = saved.rindex(b"tree_info[#L", 0, saved.index(b"\5trees[#L")) + 20
    outputs = np.empty(trees, np.int32)
    for tree in range(trees):
        size = 1 if saved[position] == ord("i") else 2
        outputs[tree] = int.from_bytes(saved[position + 1 : position + 1 + size], "big")
        position += 1 + size
    dropped = saved.rfind(b"weight_drop[#L")
    if dropped < 0:
        return outputs, np.ones(trees)
    weights = np.frombuffer(saved, [("type", "S1"), ("value", ">f4")], trees, dropped + 22)
    return outputs, weights["value"].astype(np.float64)


def _typed_arrays(saved: bytes) -> Callable[[str], tuple[Array, Array]]:
    """Index a UBJSON model. Gives every tree's array under a key, joined, and the length of each.

    An array is written as the key's length and the key, ``[$``, a type, ``#L`` and an 8-byte count.
    """
    raw = np.frombuffer(saved, np.uint8)
    heads = np.flatnonzero(raw[:-12] == ord("["))
    heads = heads[(raw[heads + 1] == ord("$")) & (raw[heads + 3] == ord("#"))]

    def arrays(key: str) -> tuple[Array, Array]:
        label = np.frombuffer(bytes([len(key)]) + key.encode(), np.uint8)
        found = heads[raw[heads - len(label)] == len(key)]
        found = found[(raw[found[:, None] + np.arange(-len(label), 0)] == label).all(axis=1)]
        dtype = np.dtype(UBJSON_TYPES[chr(raw[found[0] + 2])] if len(found) else ">i4")
        counts = raw[found[:, None] + np.arange(5, 13)].view(">i8").ravel().astype(np.intp)
        spans = np.column_stack([found, found + counts * dtype.itemsize])[counts > 0] + 13
        joined = b"".join([saved[start:end] for start, end in spans.tolist()])
        return np.frombuffer(joined, dtype).astype(dtype.newbyteorder("=")), counts

    return arrays
