"""XGBoost's estimators and bare boosters."""

import json
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables import column_arrays
from .adapter import Scale
from .additive import Additive, softmax
from .boosters import BoosterAdapter, as_category


class XGBoostAdapter(BoosterAdapter):
    family = "XGBoost"
    absent = np.nan

    def __init__(self, source: Any) -> None:
        super().__init__(source)
        self.is_estimator = hasattr(source, "get_booster")
        self.booster = source.get_booster() if self.is_estimator else source
        self.features = tuple(self.booster.feature_names or ()) or None
        self.width = self.booster.num_features()
        self.types: list[str] = self.booster.feature_types or []
        learner = json.loads(self.booster.save_config())["learner"]
        self.objective: str = learner["objective"]["name"]
        sizes = learner["learner_model_param"]
        class_count = 2 if self.objective.startswith("binary:") else int(sizes["num_class"])
        self.describe_task(class_count, int(sizes["num_target"]))
        if self.objective in ("binary:logitraw", "binary:hinge"):
            self.scales = ("margin",)

    @cached_property
    def stored(self) -> dict[int, list[Any]]:
        """The training categories by column, text as bytes. Fitting on an array stores none."""
        if "c" not in self.types:
            return {}
        stored = self.booster.get_categories(export_to_arrow=True)
        columns = [] if stored.empty() else [values for _, values in stored.to_arrow()]
        return {
            at: list((known.view("binary") if known.type == "string" else known).to_numpy(False))
            for at, known in enumerate(columns)
            if known
        }

    @cached_property
    def categories(self) -> dict[int, tuple[Any, ...]]:
        return {at: () if _is_garbled(known) else _read(known) for at, known in self.stored.items()}

    def dtypes(self) -> Mapping[str, str]:
        types = zip(self.features or (), self.types, strict=False)
        return {**{name: "bool" for name, kind in types if kind == "i"}, **super().dtypes()}

    def spelled(self, label: Any) -> str:
        return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = super().prepare(frame)
        # Where no categories are stored, the table's own codes are all there is to go by.
        coded = [at for at, kind in enumerate(self.types) if kind == "c"]
        columns = column_arrays(frame)
        kept = [at for at in coded if at in self.stored or isinstance(columns[at], pd.Categorical)]
        frame = self.with_numbers(frame, kept)
        for position, stored in self.stored.items():
            if not _has_exactly(columns[position], stored):
                frame.isetitem(position, _recoded(as_category(frame.iloc[:, position]), stored))
        return frame

    def call(self, data: Any, scale: Scale) -> Any:
        if scale == "probability" and hasattr(self.source, "predict_proba"):
            return self.source.predict_proba(data)
        if scale == "probability" and self.objective == "multi:softmax":
            return softmax(self.call(data, "margin").astype(np.float64))
        if self.is_estimator:
            options = {"output_margin": True} if scale == "margin" else {}
            return self.source.predict(data, **options)
        import xgboost

        # The columns are in order already, and a DMatrix refuses some names.
        unnamed = data.set_axis(range(data.shape[1]), axis=1)
        rows = xgboost.DMatrix(unnamed, enable_categorical=True)
        return self.source.predict(rows, output_margin=scale == "margin", validate_features=False)

    def additive(self) -> Additive | None:
        from ..trees.from_xgboost import read_xgboost

        if self.is_overridden():
            return None
        # An estimator predicts with its best round after early stopping; a booster, with all.
        best = self.booster.attr("best_iteration") if self.is_estimator else None
        missing = self.source.missing if self.is_estimator else None
        rounds = None if best is None else int(best) + 1
        known = {at: levels for at, levels in self.categories.items() if levels}
        return read_xgboost(self.booster, rounds, np.nan if missing is None else missing, known)


def _has_exactly(column: Any, stored: list[Any]) -> bool:
    if not isinstance(column, pd.Categorical) or not isinstance(stored[0], bytes):
        return False
    given = column.categories.tolist()
    return all(isinstance(name, str) for name in given) and _as_stored(given) == stored


def _recoded(column: pd.Series, stored: list[Any]) -> pd.Categorical:
    """The column with exactly the training categories."""
    given = column.dtype.categories
    if _is_garbled(stored):
        if _as_stored(list(map(str, given))) == stored:
            return column.array
        if not set(map(str, given)) <= set(_read(stored)):
            raise InputError(
                f"XGBoost garbles categories outside ASCII, as in {column.name!r}, and then knows "
                "them only as the whole list that it was fitted with. Pass the column with exactly "
                "those categories, in that order, or fit on categories spelled in ASCII."
            )
    is_text = isinstance(stored[0], bytes)
    # XGBoost refuses integers of another width than it was fitted with.
    known = pd.Index(_read(stored) if is_text else np.array(stored))
    places = known.get_indexer(list(map(str, given)) if is_text else given)
    own = column.array.codes
    codes = np.append(places, -1)[own]
    if unseen := np.count_nonzero((codes < 0) & (own >= 0)):
        raise InputError(
            f"In {unseen:,} rows, {column.name!r} has a category that this XGBoost model "
            "was not fitted with, so it cannot predict them. Fit it with every category "
            "declared, or set these values to missing."
        )
    ordered = column.dtype.ordered and known.equals(given)
    return pd.Categorical.from_codes(codes, known, ordered=ordered, validate=False)


def _read(stored: list[Any]) -> tuple[Any, ...]:
    return tuple(v.decode(errors="replace") if isinstance(v, bytes) else v.item() for v in stored)


def _is_garbled(stored: list[Any]) -> bool:
    return isinstance(stored[0], bytes) and not b"".join(stored).isascii()


def _as_stored(names: list[str]) -> list[bytes]:
    """XGBoost joins the names as UTF-8, and then cuts them apart by their lengths in letters."""
    joined, ends = "".join(names).encode(), accumulate(map(len, names), initial=0)
    return [joined[start:end] for start, end in pairwise(ends)]
