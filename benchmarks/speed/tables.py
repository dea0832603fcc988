"""The tables and fitted models that are timed: public ones from a folder, or else synthetic."""

import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neural_network
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

TRAINING_ROWS = 15_000


class Source(NamedTuple):
    """A public file, and the shape of the synthetic table that stands in for it."""

    file: str | None
    target: str
    classes: int
    numbers: int
    categories: int = 0
    unused: tuple[str, ...] = ()


SOURCES = {
    # Importance and the curves were tuned on these.
    "credit": Source("credit_default_taiwan", "default_next_month", 2, 23),
    "california": Source("california_housing", "MedHouseVal", 0, 8),
    "adult": Source("adult", "income", 2, 6, 8, ("split",)),
    "wine": Source("wine_quality", "quality", 7, 11, 1),
    "wide": Source(None, "y", 2, 100),
    # And not on these.
    "census": Source("census_employment_ma", "employed", 2, 16, 0, ("year",)),
    "electricity": Source("electricity", "price_up", 2, 6, 0, ("day_index",)),
    "bank": Source("bank_marketing", "subscribed", 2, 10, 10, ("contact_month",)),
    "flights": Source("nyc_flights_2013", "arr_delay", 0, 12, 3, ("time_hour",)),
}


@dataclass(frozen=True)
class Job:
    """A fitted model, and the rows to explain. Text columns are categories."""

    setting: str
    model: Any
    X: pd.DataFrame
    y: np.ndarray
    classes: int

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """What whydrift explains by default: values, or the probabilities of the classes."""
        if not self.classes:
            return self.model.predict(X)
        return self.model.predict_proba(X)[:, 1 if self.classes == 2 else slice(None)]


@dataclass
class Tables:
    folder: Path | None
    _fitted: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def job(
        self, table: str, family: str, rows: int = 10_000, trees: int = 300, depth: int | None = 6
    ) -> Job:
        """``family`` is xgboost, lightgbm, hist, forest, linear or mlp; the last three are
        pipelines. A table that is too short for its rows is sampled with replacement."""
        X, y = self.read(table)
        training = min(TRAINING_ROWS, len(X) // 2)
        classes, key = SOURCES[table].classes, (table, family, trees, depth)
        if key not in self._fitted:
            model = _untrained(family, bool(classes), trees, depth)
            self._fitted[key] = model.fit(X[:training], y[:training])
        held = np.arange(training, len(X))
        chosen = np.random.default_rng(1).choice(held, rows, replace=rows > len(held))
        size = "" if family in ("linear", "mlp") else f", {trees} trees of depth {depth or 'any'}"
        setting = f"{table} {rows:,} x {X.shape[1]}, {family}{size}"
        explained = X.iloc[chosen].reset_index(drop=True)
        return Job(setting, self._fitted[key], explained, y[chosen], classes)

    def read(self, table: str) -> tuple[pd.DataFrame, np.ndarray]:
        source = SOURCES[table]
        if self.folder is None or source.file is None:
            return synthetic(25_000, source, zlib.crc32(table.encode()))
        frame = pd.read_parquet(self.folder / f"{source.file}.parquet").dropna(subset=source.target)
        frame = frame.sample(min(len(frame), 120_000), random_state=0, ignore_index=True)
        y = frame.pop(source.target)
        X = frame.drop(columns=list(source.unused))
        numeric = X.select_dtypes("number").columns
        X = X.astype({name: float if name in numeric else "category" for name in X})
        return X, pd.factorize(y, sort=True)[0] if source.classes else y.to_numpy(float)


def synthetic(rows: int, source: Source, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((source.numbers, rows))
    x += 0.5 * rng.standard_normal(rows)
    y = np.sin(2 * x[0]) + x[1] * x[2] + rng.standard_normal(len(x)) @ x / len(x) ** 0.5
    y += rng.logistic(scale=0.5, size=rows)
    X = pd.DataFrame(x.T, columns=[f"x{j}" for j in range(len(x))], copy=False)
    for j in range(source.categories):
        codes = rng.integers(3 + 2 * j, size=rows)
        X[f"c{j}"] = pd.Categorical.from_codes(codes, [f"level {k}" for k in range(3 + 2 * j)])
        y += rng.normal(scale=0.3, size=3 + 2 * j)[codes]
    if source.classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, source.classes) / source.classes))
    return X, y


def _untrained(family: str, classifier: bool, trees: int, depth: int | None) -> Any:
    threads = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))
    if family == "xgboost":
        kind = (XGBRegressor, XGBClassifier)[classifier]
        return kind(n_estimators=trees, max_depth=depth, learning_rate=0.1, enable_categorical=True)
    if family == "lightgbm":
        kind = (LGBMRegressor, LGBMClassifier)[classifier]
        return kind(n_estimators=trees, max_depth=depth or -1, n_jobs=threads, verbose=-1)
    if family == "hist":
        kinds = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)
        return kinds[classifier](max_iter=trees, max_depth=depth, early_stopping=False)
    if family == "forest":
        kind = (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier)[classifier]
        last = kind(trees, max_depth=depth, max_features="sqrt", n_jobs=threads, random_state=0)
    elif family == "linear":
        last = linear_model.LogisticRegression(max_iter=300) if classifier else linear_model.Ridge()
    else:
        kind = (neural_network.MLPRegressor, neural_network.MLPClassifier)[classifier]
        last = kind((64, 32), max_iter=15, random_state=0)
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
    )
    return make_pipeline(columns, last)
