"""Read a CatBoost model of numeric columns. It goes left at or below a border, in float32."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..models.additive import Link
from .form import TreeEnsemble, root_positions, single_precision_reader

#: A symmetric tree stores one split per level, but takes 2 ** depth nodes here.
MOST_LEAVES = 2**21


class _Tree(NamedTuple):
    """Nodes with parents first. ``split`` is a position among all borders, or -1 at a leaf."""

    split: Ints
    left: Ints
    value: Floats
    cover: Floats


def read_catboost(model: Any, link: Link) -> TreeEnsemble | None:
    """None if the trees are too large to be written out node by node."""
    if model.get_tree_leaf_counts().sum() > MOST_LEAVES:
        return None
    with TemporaryDirectory() as folder:  # CatBoost describes its splits only in a file.
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        saved = json.loads(path.read_bytes())
    scale, bias = saved["scale_and_bias"]
    trees = [_symmetric(each) for each in saved.get("oblivious_trees", ())]
    trees += [_nested(each) for each in saved.get("trees", ())]
    split, left, value, cover = map(np.concatenate, zip(*trees, strict=True))
    sizes = np.array([len(tree.split) for tree in trees])
    roots = root_positions(sizes)
    left = left + np.repeat(roots, sizes)
    borders = [
        (each["flat_feature_index"], border, each["nan_value_treatment"] != "AsTrue")
        for each in saved["features_info"]["float_features"]
        for border in each.get("borders") or ()
    ]
    column, threshold, missing_left = np.array([*borders, (-1, 0, 0)])[split].T
    return TreeEnsemble(
        encoder=single_precision_reader,
        intercept=np.zeros(value.shape[1]) + (bias or 0),
        link=link,
        roots=roots,
        outputs=np.zeros(len(trees), np.int32),
        column=column.astype(np.int32),
        threshold=threshold.astype(np.float32).astype(np.float64),
        missing_left=missing_left.astype(bool),
        left=left,
        right=left + 1,
        value=value * scale,
        cover=cover,
    )


def _symmetric(tree: dict[str, Any]) -> _Tree:
    """The last split gives the highest bit of a leaf's number, so it is the root."""
    splits = [split["split_index"] for split in reversed(tree["splits"] or ())]
    leaves = 2 ** len(splits)
    value = np.reshape(tree["leaf_values"], (leaves, -1))
    covers = [np.array(tree["leaf_weights"], np.float64)]
    for _ in splits:
        covers.insert(0, covers[0][::2] + covers[0][1::2])
    return _Tree(
        np.repeat([*splits, -1], 2 ** np.arange(len(splits) + 1)),
        2 * np.arange(2 * leaves - 1) + 1,
        np.vstack([np.zeros_like(value[1:]), value]),
        np.concatenate(covers),
    )


def _nested(root: dict[str, Any]) -> _Tree:
    nodes, left = [root], []
    for node in nodes:
        left.append(len(nodes))
        if "split" in node:
            nodes += [node["left"], node["right"]]
    split = np.array([node["split"]["split_index"] if "split" in node else -1 for node in nodes])
    at_leaves = np.array([node["value"] for node in nodes if "split" not in node], np.float64)
    value = np.zeros((len(nodes), at_leaves[0].size))
    value[split < 0] = at_leaves.reshape(len(at_leaves), -1)
    cover = np.array([node.get("weight", 0) for node in nodes], np.float64)
    for node in np.flatnonzero(split >= 0)[::-1]:
        cover[node] = cover[left[node]] + cover[left[node] + 1]
    return _Tree(split, np.array(left), value, cover)
