"""One model on fresh data, against the rows that it was validated on."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from whydrift.explainers import Model, as_model, bind
from whydrift.explainers.errors import InputError
from whydrift.explainers.importance import Scoring
from whydrift.explainers.tables import listing
from whydrift.monitoring.gate.findings import verdict_of
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.sample import MIN_ROWS, Sample
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.gate.window_checks import Windows


def compare_windows(
    model: Any,
    X_reference: Any,
    X_new: Any,
    y_reference: Any = None,
    y_new: Any = None,
    *,
    policy: Policy | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Verdict:
    """Judge whether fresh data has drifted in a way that matters to a model.

    A feature is named only if its distribution changed by more than sampling explains, and the
    change moves the predictions. With labels for both windows, outcomes and score are compared too.
    """
    reference = Reference.of(model, X_reference, y_reference, settings or Settings(), seed)
    return reference.judge(reference.read(X_new, y_new), policy or Policy())


@dataclass(frozen=True, eq=False)
class Reference:
    """A model with its reference rows, ready to judge any number of windows."""

    model: Model
    sample: Sample
    features: tuple[str, ...]
    metric: str | None
    settings: Settings
    seed: int

    @classmethod
    def of(cls, model: Any, X: Any, y: Any, settings: Settings, seed: int) -> Self:
        model = as_model(model, settings.scale, settings.positive)
        sample = Sample.read(model, X, y).capped(settings.max_rows, seed)
        predictor = bind(model, sample.X, sample.target)
        scoring = sample.scoring(predictor, settings.metric)
        metric = scoring.metric if scoring else None
        return cls(predictor.model, sample, predictor.features, metric, settings, seed)

    def read(self, X: Any, y: Any) -> Sample:
        """Fresh rows. An array has only the positions of its columns to be matched by."""
        fresh = Sample.read(self.model, X, y)
        was, now = self.sample.X.shape[1], fresh.X.shape[1]
        if not hasattr(X, "columns") and self.model.features is None and now != was:
            raise InputError(
                f"The fresh rows have {now} columns, and the reference rows {was}. "
                "Pass the same columns in the same order."
            )
        return fresh

    def judge(self, window: Sample, policy: Policy) -> Verdict:
        old, new = self.sample, window.capped(self.settings.max_rows, self.seed)
        if (rows := min(len(old), len(new))) < MIN_ROWS:
            return Verdict.error(f"A window needs at least {MIN_ROWS} rows, and one has {rows}.")
        predictor = bind(self.model, self._stacked(new.named))
        scoring = None
        if old.y is not None and new.y is not None:
            # Read as one column, so that a window that lacks a class is still understood.
            labels = pd.concat([old.y, new.y.set_axis(old.y.columns, axis=1)], ignore_index=True)
            scoring = Scoring(predictor, labels, self.metric)
        windows = Windows(predictor, len(old), policy, self.seed)
        outcomes = [
            *windows.input_checks(),
            windows.output_check(),
            *windows.labelled_checks(scoring, self.metric),
        ]
        return verdict_of(outcomes, policy)

    def _stacked(self, new: pd.DataFrame) -> pd.DataFrame:
        """The features of both windows in one table, in the reference's names and types."""
        if absent := [name for name in self.features if name not in new]:
            raise InputError(f"The fresh rows lack {listing(absent)}. Add what the model needs.")
        columns = {
            label: _stacked_column(old, new[str(label)])
            for label, old in self.sample.X.items()
            if str(label) in self.features
        }
        return pd.DataFrame(columns)


def _stacked_column(old: pd.Series, new: pd.Series) -> pd.Series:
    if isinstance(old.dtype, pd.CategoricalDtype):
        fresh = new.astype(object)
        unseen = fresh[~fresh.isin(old.cat.categories)].dropna().unique()
        old = old.cat.add_categories(unseen) if len(unseen) else old
        new = fresh.astype(old.dtype)
    elif old.dtype.kind in "iuf" and new.dtype.kind not in "biuf":
        try:
            new = pd.to_numeric(new.astype(object))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{old.name!r} holds numbers in the reference rows, but other values in the "
                "fresh ones. Mend that column."
            ) from error
    return pd.concat([old, new], ignore_index=True)
