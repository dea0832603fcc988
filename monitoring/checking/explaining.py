"""One version, or one row, explained on the snapshot by any method. Nothing is recorded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import whydrift.explainers as explainers
from whydrift.explainers.errors import InputError
from whydrift.explainers.plots.effects import (
    MOST_FEATURES,
    dependence_figure,
    effects_figure,
    explained,
    spread,
)
from whydrift.explainers.seeding import sample_rows
from whydrift.explainers.shapley.additive import summed_scale
from whydrift.explainers.tables import chosen_features
from whydrift.monitoring.checking.measuring import Bench
from whydrift.monitoring.gate.sample import Sample
from whydrift.monitoring.gate.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Shapley values cost little for trees and linear models, and else thousands of predictions a row.
_SHAPLEY_ROWS, _SAMPLED_SHAPLEY_ROWS, _BACKGROUND_ROWS = 1_000, 100, 1_000
_PAIRS = 6


@dataclass(frozen=True)
class Question:
    """A model on the rows that a check would use or, if ``row`` is given, on the whole snapshot."""

    predictor: explainers.Predictor
    sample: Sample
    settings: Settings
    row: int | None
    features: tuple[str, ...] | None

    @classmethod
    def on(
        cls, bench: Bench, model: explainers.Model, label: str, row: int | None, features: Any
    ) -> "Question":
        snapshot, settings = bench.snapshot, bench.settings
        if row is not None and not 0 <= row < snapshot.rows:
            raise InputError(f"The snapshot has the rows 0 to {snapshot.rows - 1}, not {row}.")
        inputs = bench.inputs(model, label, snapshot.frame)
        sample = Sample.read(model, inputs, snapshot.y, snapshot.weights)
        if row is None:
            sample = sample.capped(settings.max_rows, 0)
        predictor = explainers.bind(model, sample.X, sample.target)
        chosen = chosen_features(features, predictor.features) if features else None
        return cls(predictor, sample, settings, row, chosen)

    @property
    def bound(self) -> tuple[explainers.Predictor, pd.DataFrame]:
        """The first two arguments of every explainer."""
        return self.predictor, self.predictor.frame


@dataclass(frozen=True)
class Explanation:
    """``table`` is the whole result, and ``summary`` a few columns with the largest first."""

    title: str
    table: pd.DataFrame
    summary: pd.DataFrame
    figures: Mapping[str, Callable[[], "Figure"]]
    facts: Mapping[str, Any] = field(default_factory=dict)


def _importance(question: Question, how: str, **variant: Any) -> Explanation:
    settings, sample = question.settings, question.sample
    found = explainers.permutation_importance(
        *question.bound,
        sample.target,
        metric=settings.metric,
        repeats=settings.repeats,
        sample_weight=sample.weight,
        features=question.features,
        **variant,
    )
    table = found.to_frame()
    summary = table[["feature", "mean", "lower", "upper"]].sort_values("mean", ascending=False)
    facts = {"metric": found.metric, "score": found.score}
    title = f"Importance: how much worse the score gets when {how}"
    return Explanation(title, table, summary, {"": found.plot}, facts)


def _curves(question: Question, method: str) -> Explanation:
    explainer = getattr(explainers, method)
    found = explainer(*question.bound, features=question.features, bins=question.settings.bins)
    figure = partial(effects_figure, found, question.features)
    title = f"{method.upper()}: how far each feature moves {_predicted(found)}"
    return Explanation(title, found.to_frame(), _curve_summary(found), {"": figure})


def _dependence(question: Question) -> Explanation:
    # Every row's curve for every feature could fill the memory, so only the drawn ones are kept.
    measure = partial(explainers.partial_dependence, *question.bound, grid=question.settings.bins)
    found = measure(features=question.features)
    summary = _curve_summary(found)
    summary["disagreement"] = [found.disagreement[name].max() for name in summary["feature"]]

    def figure() -> "Figure":
        shown = question.features or list(summary["feature"][:MOST_FEATURES])
        return dependence_figure(measure(features=shown, ice=True), shown)

    title = f"Partial dependence: the mean of {_predicted(found)} as a feature is varied"
    return Explanation(title, found.to_frame(), summary, {"": figure})


def _curve_summary(found: explainers.Effects) -> pd.DataFrame:
    """Each curve's size and ends, for the output on which it is largest."""
    rows = []
    for name, curve in found.curves.items():
        output = int(spread(curve).argmax())
        effect, values = curve.effect[:, output], pd.Series(curve.values).tolist()
        ends = [(effect[point], values[point]) for point in (effect.argmin(), effect.argmax())]
        rows.append((name, found.outputs[output], spread(curve)[output], *ends[0], *ends[1]))
    names = ["feature", "output", "spread", "lowest", "lowest at", "highest", "highest at"]
    return pd.DataFrame(rows, columns=names, dtype=object).sort_values("spread", ascending=False)


def _shapley(question: Question) -> Explanation:
    predictor = question.predictor
    count = _SHAPLEY_ROWS if summed_scale(predictor) else _SAMPLED_SHAPLEY_ROWS
    rows = sample_rows(len(predictor.frame), count, 0, "explained")
    found = explainers.shap_values(*question.bound, _BACKGROUND_ROWS, rows=rows)
    index = pd.MultiIndex.from_product([found.features, found.outputs], names=["feature", "output"])
    table = pd.DataFrame({"mean_absolute": found.mean_absolute.ravel()}, index).reset_index()
    summary = table.sort_values("mean_absolute", ascending=False).drop_duplicates("feature")
    figures = {"": partial(found.plot, "bars"), "beeswarm": partial(found.plot, "beeswarm")}
    title = f"Shapley values: each feature's usual share of {_predicted(found)}"
    facts = {"method": found.method, "scale": found.scale, "rows": len(rows)}
    return Explanation(title, table, summary, figures, facts)


def _shapley_of_row(question: Question) -> Explanation:
    found = explainers.shap_values(*question.bound, _BACKGROUND_ROWS, rows=[question.row])
    output = int(found.predictions[0].argmax())
    values = pd.Series(found.data.astype(object).iloc[0].tolist(), dtype=object)
    shares = found.values[0, :, output]
    summary = pd.DataFrame({"feature": found.features, "value": values, "share": shares})
    facts = {
        "method": found.method,
        "scale": found.scale,
        "output": found.outputs[output],
        "base_value": float(found.base_values[output]),
        "prediction": float(found.predictions[0, output]),
    }
    title = f"Shapley values: how {explained(found, [output])} gets from its mean to this row"
    summary = summary.iloc[np.argsort(-np.abs(shares), kind="stable")]
    return Explanation(title, found.to_frame(), summary, {"": found.plot}, facts)


def _lime(question: Question) -> Explanation:
    found = explainers.lime(*question.bound, [question.row])
    table, output = found.to_frame(), int(found.predictions[0].argmax())
    shown = table[table["selected"] & (table["output"] == found.outputs[output])]
    steady = shown["sign_stability"].map("{:.0%}".format)
    summary = shown[["feature", "condition", "weight"]].assign(sign_stability=steady)
    facts = {
        "output": found.outputs[output],
        "prediction": float(found.predictions[0, output]),
        "r2": float(found.r2[0, output]),
    }
    title = f"LIME: what each condition adds to {explained(found, [output])}, near this row"
    summary = summary.sort_values("weight", key=abs, ascending=False)
    return Explanation(title, table, summary, {"": found.plot}, facts)


def _surfaces(question: Question) -> Explanation:
    pairs = list(combinations(question.features, 2)) if question.features else _PAIRS
    if not pairs:
        raise InputError("2D ALE is of pairs. Give --feature at least twice, or leave it out.")
    found = explainers.ale_2d(*question.bound, pairs)
    summary = found.strengths().sort_values("strength", ascending=False)
    title = "2D ALE: what pairs do together, in standard deviations of the predictions"
    shown = ["feature_1", "feature_2", "strength"]
    return Explanation(title, found.to_frame(), summary[shown], {"": found.plot})


def _purified(question: Question) -> Explanation:
    found = explainers.purify(*question.bound)
    table = found.to_frame()
    summary = table.sort_values("variance", ascending=False).drop_duplicates("term")
    title = f"Purified terms: their shares of the variance of {_predicted(found)}"
    facts = {"sign_flips": list(found.sign_flips)}
    return Explanation(title, table, summary[["term", "output", "share"]], {"": found.plot}, facts)


def _predicted(found: Any) -> str:
    return explained(found, range(len(found.outputs)))


Method = Callable[[Question], Explanation]

OF_A_VERSION: dict[str, Method] = {
    "importance": partial(_importance, how="a feature is shuffled"),
    "grouped": partial(_importance, how="related features are shuffled together", groups="auto"),
    "conditional": partial(
        _importance, how="a feature is shuffled among similar rows", method="conditional"
    ),
    "knockoff": partial(_importance, how="a knockoff replaces a feature", method="knockoff"),
    "ale": partial(_curves, method="ale"),
    "a2d2e": partial(_curves, method="a2d2e"),
    "pdp": _dependence,
    "ale_2d": _surfaces,
    "shap": _shapley,
    "purify": _purified,
}
OF_A_ROW: dict[str, Method] = {"shap": _shapley_of_row, "lime": _lime}
_USUAL = ("importance", "ale", "shap", "lime")


def chosen_methods(asked: list[str], *, of_a_row: bool) -> dict[str, Method]:
    """The methods with these names; the usual ones for none, and every one for ``all``."""
    known = OF_A_ROW if of_a_row else OF_A_VERSION
    if "all" in asked:
        return known
    if unknown := [name for name in asked if name not in known]:
        other = "Without --row" if of_a_row else "With --row"
        raise InputError(
            f"There is no method {unknown[0]!r} for a {'row' if of_a_row else 'version'}. Choose "
            f"{', '.join(known)} or all. {other} there are: "
            f"{', '.join(OF_A_VERSION if of_a_row else OF_A_ROW)}."
        )
    return {name: known[name] for name in asked or _USUAL if name in known}
