"""Which features are shuffled together: those that the caller names, or that go together."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..seeding import sample_rows
from ..tables import as_frame, chosen_features, column_names
from .association import MOST_ROWS, associations, ranked

#: The features that are shuffled as one, by the name that results give them.
Units: TypeAlias = dict[str, tuple[str, ...]]


def feature_groups(X: Any, *, threshold: float = 0.7) -> list[tuple[str, ...]]:
    """Cluster the features whose association averages ``threshold`` or more.

    The association is Spearman's correlation, the correlation ratio or Cramér's V, as the types
    call for. Features that join no group are left out.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if not 0 < threshold <= 1:
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
    frame = as_frame(X)
    frame = frame.iloc[sample_rows(len(frame), MOST_ROWS, 0)].set_axis(column_names(frame), axis=1)
    names = np.array(sorted(frame.columns))
    if len(names) < 2:
        return []
    distances = 1 - associations([ranked(frame[name]) for name in names])
    tree = linkage(distances[np.triu_indices(len(names), 1)].round(5), "average")
    clusters = fcluster(tree, 1 - threshold + 1e-5, "distance")
    found = (tuple(names[clusters == cluster].tolist()) for cluster in np.unique(clusters))
    return sorted(group for group in found if len(group) > 1)


def units_of(frame: pd.DataFrame, wanted: tuple[str, ...], groups: Any) -> Units:
    """The groups that hold a wanted feature, and then the wanted features that are in none."""
    known = column_names(frame)
    if isinstance(groups, str):
        if groups != "auto":
            raise InputError(f"groups must be 'auto', or lists of features, not {groups!r}.")
        groups = feature_groups(frame)
    if isinstance(groups, Mapping):
        given = {str(name): chosen_features(members, known) for name, members in groups.items()}
    else:
        listed = [] if groups is None else [chosen_features(members, known) for members in groups]
        given = {" + ".join(sorted(members)): members for members in listed}
    grouped = {member for members in given.values() for member in members}
    singles = {name: (name,) for name in wanted if name not in grouped}
    if clashes := sorted(singles.keys() & given.keys()):
        raise InputError(f"The group {clashes[0]!r} is named like a feature outside it. Rename it.")
    return {name: group for name, group in given.items() if set(group) & set(wanted)} | singles
