"""Each method's name, why it is used, and where it misleads."""

IMPORTANCE = (
    "Permutation importance",
    "Shuffles one feature, and measures the loss of score and how far the predictions move. It "
    "tells how much the model relies on that feature.",
    "Correlated features share, and so hide, their importance, and shuffling one makes rows that "
    "could not occur. It does not show the direction of an effect.",
)
GROUPS = (
    "Mean predictions in groups of rows",
    "Compares the versions' average prediction in each range or level of a feature, and in groups "
    "that two features mark out. It finds a change that is confined to a few rows.",
    "A group also moves with the features that go with it, so one fault can show under several "
    "names. The findings gather these under the likeliest cause.",
)
CURVES = {
    "ale": (
        "Accumulated local effects (ALE)",
        "Moves each row across its own narrow range of a feature, and adds up the changes in "
        "prediction. It gives the curves in this report, and stays close to real rows.",
        "It averages over rows, so opposite effects in two groups can cancel. Detail within a bin "
        "is lost, and the curve is uncertain where rows are few.",
    ),
    "a2d2e": (
        "A2D2E, in cell mode: a variant of the published method",
        "A second estimate of each curve, from a designed set of small moves in several features "
        "at once. The variant moves rows to the corners of their own cell of the grid.",
        "It shares the limits of ALE, and its numbers are not those of the method as published.",
    ),
}
FRESH = (
    (
        "Undoing a feature's shift",
        "Maps one feature's fresh values back onto the snapshot's distribution, and measures how "
        "far the predictions move. A shift that the model ignores counts for nothing.",
        "It takes one feature at a time, so a change only in how features occur together can be "
        "missed.",
    ),
    (
        "Comparing predictions and outcomes",
        "Compares the distribution of the predictions and, where the fresh rows have labels, the "
        "errors and the score.",
        "Without labels, a change in what the same inputs lead to cannot be seen.",
    ),
)
#: By the name in ``Settings.extras``.
EXTRAS = {
    "grouped_importance": (
        "Grouped importance",
        "Shuffles correlated features together, so that they cannot stand in for each other.",
        "It cannot say which member of a group matters.",
    ),
    "conditional_importance": (
        "Conditional importance",
        "Shuffles a feature only among rows that are otherwise alike, to show what it alone adds.",
        "A feature that the model leans on scores low if another carries the same information.",
    ),
    "shap": (
        "SHAP values",
        "Shares each prediction out among the features, and compares the shares' average sizes.",
        "The shares depend on the background rows and on the scale, and are not causes.",
    ),
    "interactions": (
        "Two-dimensional ALE",
        "Measures what the strongest pairs of features do together, beyond their own effects.",
        "It sees only pairs, and is noisy where few rows have a combination.",
    ),
    "purified": (
        "Purification",
        "Separates each feature's own effect in a tree ensemble from its interactions.",
        "The split depends on how the snapshot's rows are distributed.",
    ),
    "reasons": (
        "Top reasons",
        "Finds the feature with the largest SHAP value among the highest predictions, which are "
        "taken to be the adverse decisions.",
        "These may not be the decisions or reasons that people are really given. It is misleading "
        "where a high prediction is the favourable one.",
    ),
}
