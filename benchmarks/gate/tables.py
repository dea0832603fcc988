"""The benchmark's tables, each split into training rows and a validation snapshot."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

TRAINING_ROWS = 8_000
SNAPSHOT_ROWS = 3_000
# Every table gains this column: a made-up branch code, target-encoded. It carries no signal.
ENCODED = "branch_rate"


@dataclass(frozen=True)
class Source:
    """A public table. The gate's rules were tuned on those that are not held out."""

    target: str
    task: str
    held_out: bool
    unused: tuple[str, ...] = ()


SOURCES = {
    "credit_default_taiwan": Source("default_next_month", "binary", False),
    "california_housing": Source("MedHouseVal", "regression", False),
    "hmeq": Source("bad", "binary", False),
    "electricity": Source("price_up", "binary", False, ("day_index",)),
    "bike_sharing_hourly": Source("rentals", "regression", False, ("timestamp",)),
    "compas_two_year": Source(
        "compas_band",
        "multiclass",
        False,
        ("screening_month", "charge_description", "compas_decile", "two_year_recid"),
    ),
    "adult": Source("income", "binary", True, ("split", "education")),
    "telco_churn": Source("churn", "binary", True),
    "bank_marketing": Source("subscribed", "binary", True, ("contact_month", "duration")),
    "census_employment_ma": Source("employed", "binary", True, ("year",)),
    "nyc_flights_2013": Source(
        "arr_delay",
        "regression",
        True,
        ("arr_time", "air_time", "time_hour", "flight", "dest", "dep_time"),
    ),
    "wine_quality": Source("quality", "multiclass", True),
}
SYNTHETIC = {f"synthetic_{task}": task for task in ("regression", "binary", "multiclass")}


@dataclass(frozen=True)
class Table:
    """Numbers are all floats and categories have fixed levels, so no type gives a fault away."""

    name: str
    task: str
    X: pd.DataFrame
    y: np.ndarray
    snapshot: pd.DataFrame
    snapshot_y: np.ndarray
    leaky_encoding: np.ndarray


def generator(*names: object) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(str(name).encode()) for name in names])


def load(name: str, folder: Path | None) -> Table:
    if folder is None:
        return _split(name, SYNTHETIC[name], *_synthetic(name))
    source = SOURCES[name]
    frame = pd.read_parquet(folder / f"{name}.parquet").dropna(subset=source.target)
    y = frame[source.target]
    if name == "wine_quality":
        y = y.clip(5, 7)  # the other grades have too few rows
    labels = y.to_numpy(float) if source.task == "regression" else pd.factorize(y, sort=True)[0]
    return _split(name, source.task, frame.drop(columns=[source.target, *source.unused]), labels)


def _synthetic(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    rng = generator(name)
    rows = TRAINING_ROWS + SNAPSHOT_ROWS
    x = rng.normal(size=(rows, 8)) + 0.6 * rng.normal(size=(rows, 1))
    group = rng.choice(5, size=rows, p=[0.4, 0.25, 0.15, 0.12, 0.08])
    signal = x[:, 0] + np.sin(2 * x[:, 1]) - 0.6 * x[:, 2] + 0.4 * x[:, 3] * (x[:, 4] > 0)
    y = signal + 0.25 * x[:, 5] + 0.3 * group + rng.logistic(scale=0.6, size=rows)
    frame = pd.DataFrame(x, columns=[f"x{at}" for at in range(8)])
    frame["x2"] = np.exp(frame["x2"] / 2).mask(rng.random(rows) < 0.05)
    frame["group"] = np.array(list("abcde"))[group]
    cuts = {"binary": [0.75], "multiclass": [0.4, 0.75]}.get(SYNTHETIC[name])
    return frame, np.digitize(y, np.quantile(y, cuts)) if cuts else y


def _split(name: str, task: str, frame: pd.DataFrame, y: np.ndarray) -> Table:
    rng = generator(name, "split")
    numeric = frame.select_dtypes("number").columns
    frame = frame.astype({column: float if column in numeric else "category" for column in frame})
    order = rng.permutation(len(frame))
    held = min(SNAPSHOT_ROWS, len(frame) // 3)
    validation, training = order[:held], order[held : held + TRAINING_ROWS]

    branch = rng.integers(len(training) // 4, size=(len(frame), 1))
    encoder = TargetEncoder(target_type="continuous", smooth=1.0, cv=KFold(5))
    out_of_fold = encoder.fit_transform(branch[training], y[training].astype(float))

    def part(rows: np.ndarray, encoding: np.ndarray) -> pd.DataFrame:
        return frame.iloc[rows].assign(**{ENCODED: encoding[:, 0]}).reset_index(drop=True)

    return Table(
        name=name,
        task=task,
        X=part(training, out_of_fold),
        y=y[training],
        snapshot=part(validation, encoder.transform(branch[validation])),
        snapshot_y=y[validation],
        leaky_encoding=encoder.transform(branch[training])[:, 0],
    )
