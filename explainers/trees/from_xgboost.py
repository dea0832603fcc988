"""Read an XGBoost booster. It goes left below a threshold, and compares in float32."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from ..arrays import Array, Floats
from ..models.additive import Link, identity, sigmoid, softmax
from .form import TreeEnsemble, column_reader, root_positions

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
UBJSON_TYPES = {b"U": ">u1", b"i": ">i1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4"}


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
    left, sizes = _arrays(saved, "left_children")
    right, _ = _arrays(saved, "right_children")
    conditions, _ = _arrays(saved, "split_conditions")
    roots = root_positions(sizes)
    tree_of = np.repeat(np.arange(len(sizes)), sizes)
    is_leaf = left < 0

    leaf_vectors, vector_sizes = _arrays(saved, "leaf_weights")
    value = np.where(is_leaf, conditions, 0).astype(np.float64)[:, None]
    if len(leaf_vectors):  # A leaf's right child is then the position of its vector.
        width = len(leaf_vectors) // int(is_leaf.sum())
        starts = root_positions(vector_sizes // width)[tree_of]
        value = leaf_vectors.reshape(-1, width)[np.where(is_leaf, starts + right, 0)]
    outputs, tree_weights = _tree_roles(booster, saved, len(sizes))

    # XGBoost lists the categories that go right, so those nodes are mirrored.
    split_nodes, split_counts = _arrays(saved, "categories_nodes")
    mirrored = split_nodes.astype(np.intp) + np.repeat(roots, split_counts)
    set_ends = np.cumsum(_arrays(saved, "categories_sizes")[0], dtype=np.intp)
    sets = np.split(_arrays(saved, "categories")[0], set_ends)
    missing_left = _arrays(saved, "default_left")[0].astype(bool)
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
        column=np.where(is_leaf, -1, _arrays(saved, "split_indices")[0]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)).astype(np.float64),
        missing_left=missing_left,
        left=left + roots[tree_of],
        right=right + roots[tree_of],
        value=value * tree_weights[tree_of, None],
        cover=_arrays(saved, "sum_hessian")[0].astype(np.float64),
        left_codes=dict(zip(mirrored.tolist(), sets, strict=False)),
        single_precision=True,
    )


def _tree_roles(booster: Any, saved: bytes, trees: int) -> tuple[Array, Floats]:
    """Each tree's output, and its weight, which is 1 unless trees were dropped out."""
    if b"weight_drop[" in saved:
        described = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        outputs = described.get("gbtree", described)["model"]["tree_info"]
        return np.array(outputs), np.array(described["weight_drop"], np.float32).astype(np.float64)
    position = saved.rindex(b"tree_info[#L", 0, saved.index(b"\5trees[#L")) + 20
    outputs = np.empty(trees, np.int32)
    for tree in range(trees):
        size = 1 if saved[position] == ord("i") else 2
        outputs[tree] = int.from_bytes(saved[position + 1 : position + 1 + size], "big")
        position += 1 + size
    return outputs, np.ones(trees)


def _arrays(saved: bytes, key: str) -> tuple[Array, Array]:
    """Every tree's array under a key of the UBJSON model, joined, and the length of each."""
    header = re.escape(bytes([len(key)]) + key.encode()) + rb"\[\$(.)#L(.{8})"
    dtype, parts = np.dtype(">i4"), []
    for match in re.finditer(header, saved, re.DOTALL):
        dtype = np.dtype(UBJSON_TYPES[match[1]])
        parts.append(saved[match.end() : match.end() + int.from_bytes(match[2]) * dtype.itemsize])
    values = np.frombuffer(b"".join(parts), dtype).astype(dtype.newbyteorder("="))
    return values, np.array([len(part) for part in parts], np.intp) // dtype.itemsize
