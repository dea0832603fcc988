"""Every check that the gate knows, with its default limits."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """One kind of check.

    Attributes:
        stage: What it needs: two versions, one version, or fresh data.
        per_feature: Whether it is evaluated for each feature or once for the model.
        bad: The side of a limit on which a value breaches it.
        adaptive: Whether the default limits widen to the noise of retraining or sampling.
        declared: Whether it runs only where a rule asks for it.
        options: The fields of a rule, besides its limits, that it reads.
    """

    name: str
    description: str
    warn: float | None = None
    fail: float | None = None
    stage: Literal["versions", "single", "window"] = "versions"
    per_feature: bool = True
    bad: Literal["above", "below"] = "above"
    adaptive: bool = False
    declared: bool = False
    options: tuple[str, ...] = ()


_IN_UNITS = ", in standard deviations of the predictions"

_CHECKS = (
    Check(
        "curve_distance",
        "Distance between a feature's two effect curves" + _IN_UNITS,
        warn=0.03,
        fail=0.04,
        adaptive=True,
    ),
    Check(
        "tail_distance",
        "Distance between a feature's two effect curves in its lowest or highest tenth" + _IN_UNITS,
        warn=0.1,
        fail=0.15,
        adaptive=True,
    ),
    Check(
        "range_distance",
        "Distance between a feature's two effect curves in a declared range" + _IN_UNITS,
        warn=0.1,
        fail=0.2,
        declared=True,
        options=("low", "high"),
    ),
    Check(
        "local_shift",
        "Change of the mean prediction in a feature's most changed range or level" + _IN_UNITS,
        warn=0.04,
        fail=0.05,
        adaptive=True,
    ),
    Check(
        "interaction_shift",
        "Change of the mean prediction in the most changed group that two features mark out"
        + _IN_UNITS,
        warn=0.04,
        fail=0.05,
        adaptive=True,
    ),
    Check(
        "reversal",
        "Size of an effect that now runs the other way" + _IN_UNITS,
        warn=0.1,
        fail=0.15,
        adaptive=True,
    ),
    Check(
        "new_cliff",
        "Height of a step in a curve that the baseline lacks" + _IN_UNITS,
        warn=0.3,
        fail=0.5,
        adaptive=True,
    ),
    Check(
        "importance_shift",
        "Change in how far shuffling a feature moves the predictions" + _IN_UNITS,
        warn=0.03,
        fail=0.04,
        adaptive=True,
    ),
    Check(
        "sudden_dominance",
        "Rise in one feature's share of all importance, a sign of leakage",
        warn=0.25,
        fail=0.4,
    ),
    Check(
        "top_k_change",
        "Features that clearly entered the top K; near-ties do not count",
        warn=1,
        per_feature=False,
        options=("top_k",),
    ),
    Check(
        "rank_ndcg",
        "NDCG of the new order of importance against the baseline's",
        warn=0.9,
        fail=0.8,
        per_feature=False,
        bad="below",
    ),
    Check(
        "rank_tau",
        "Kendall's tau of the two orders; a near-tie never counts as a disagreement",
        warn=0.7,
        per_feature=False,
        bad="below",
    ),
    Check(
        "rank_overlap",
        "Overlap of the two orders, weighted towards the top and aware of near-ties",
        warn=0.7,
        per_feature=False,
        bad="below",
    ),
    Check(
        "score_drop",
        "Loss of score, as a share of the baseline's lead over a constant prediction",
        warn=0.03,
        fail=0.05,
        per_feature=False,
        adaptive=True,
    ),
    Check(
        "prediction_shift",
        "Change in the mean of all predictions, in their standard deviations",
        warn=0.08,
        fail=0.1,
        per_feature=False,
        adaptive=True,
    ),
    Check(
        "grouped_importance_shift",
        "Change in the importance of correlated features together, as a share of all importance",
        warn=0.15,
        fail=0.25,
    ),
    Check(
        "conditional_importance_shift",
        "Change in what a feature adds to the others, as a share of all importance",
        warn=0.15,
        fail=0.25,
    ),
    Check(
        "shap_shift",
        "Change in a feature's mean absolute SHAP value, as a share of their sum",
        warn=0.06,
        fail=0.1,
    ),
    Check(
        "interaction_strength",
        "Change in a pair's second-order effect size" + _IN_UNITS,
        warn=0.25,
        fail=0.4,
    ),
    Check(
        "purified_distance",
        "Distance between a feature's two purified effects, in standard deviations of the output",
        warn=0.2,
        fail=0.3,
    ),
    Check(
        "top_reason_change",
        "Share of adverse decisions whose top reason clearly changed",
        warn=0.3,
        fail=0.5,
        per_feature=False,
    ),
    Check("feature_added", "A feature that the baseline does not have", warn=0),
    Check("feature_dropped", "A feature that the new version no longer has", warn=0),
    Check("feature_retyped", "A feature that the versions read as different types", warn=0),
    Check(
        "dominance",
        "One feature's share of all importance",
        warn=0.9,
        stage="single",
    ),
    Check(
        "importance_spread",
        "Uncertainty of a feature's importance over repeats, as a share of all importance",
        warn=0.15,
        stage="single",
    ),
    Check(
        "forbidden_feature",
        "A feature that the model must not take as input",
        fail=0,
        stage="single",
        declared=True,
    ),
    Check(
        "monotonic",
        "Largest move of a curve against its declared direction",
        warn=0.02,
        fail=0.05,
        stage="single",
        declared=True,
        options=("direction",),
    ),
    Check(
        "minimum_score",
        "The score itself; larger is better, so an error is negative",
        stage="single",
        per_feature=False,
        bad="below",
        declared=True,
    ),
    Check(
        "input_shift",
        "How far a feature's changed distribution moves the predictions" + _IN_UNITS,
        warn=0.05,
        fail=0.1,
        stage="window",
        adaptive=True,
    ),
    Check(
        "output_shift",
        "Distance between the two windows' distributions of predictions" + _IN_UNITS,
        warn=0.1,
        fail=0.2,
        stage="window",
        per_feature=False,
        adaptive=True,
    ),
    Check(
        "outcome_shift",
        "Change in how far outcomes lie above or below the predictions, on average" + _IN_UNITS,
        warn=0.1,
        fail=0.2,
        stage="window",
        per_feature=False,
        adaptive=True,
    ),
    Check(
        "window_score_drop",
        "Loss of score on fresh labelled rows, as a share of the lead over a constant prediction",
        warn=0.05,
        fail=0.1,
        stage="window",
        per_feature=False,
        adaptive=True,
    ),
)

CHECKS: dict[str, Check] = {check.name: check for check in _CHECKS}
