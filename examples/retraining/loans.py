"""A small lender with synthetic loans, to play the whole loop of docs/alerts.md.

python loans.py start   write the tables, and register version 1 as the champion
python loans.py fault   register a version that was trained on a broken export
python loans.py drift   let the world change, and write new tables
"""

import argparse
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from xgboost import XGBClassifier

MODEL, TARGET = "loans", "defaulted"
DATA = Path("data")


def loans(rows: int, seed: int, *, recession: bool = False) -> pd.DataFrame:
    """In a recession people owe more, and debt weighs more on them."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": random.lognormal(10.6, 0.45, rows).round(-2),
            "debt_to_income": random.beta(4 if recession else 2.5, 6, rows).round(3),
            "credit_score": random.normal(680, 60, rows).round(),
            "years_employed": random.gamma(2, 3.5, rows).round(),
        }
    )
    log_odds = (
        -1.2
        - 1.1 * np.log(table["income"] / 40_000)
        + (9 if recession else 4) * (table["debt_to_income"] - 0.3)
        - (table["credit_score"] - 680) / 65
        - table["years_employed"] / 15
    )
    return table.assign(**{TARGET: (random.logistic(size=rows) < log_odds).astype(int)})


def write_tables(name: str, seed: int, *, recession: bool = False) -> None:
    (DATA / "fresh").mkdir(parents=True, exist_ok=True)
    loans(40_000, seed, recession=recession).to_parquet(DATA / "training.parquet")
    loans(3_000, seed + 1, recession=recession).to_parquet(DATA / "validation.parquet")
    # The file gets its name only once it is whole, so that no run reads half of it.
    draft = DATA / "fresh" / f"{name}.tmp"
    loans(3_000, seed + 2, recession=recession).to_parquet(draft)
    draft.replace(draft.with_suffix(".parquet"))


def train(rows: pd.DataFrame, name: str = MODEL) -> str:
    """Fit a model, register it, and return its version."""
    X = rows.drop(columns=TARGET)
    model = XGBClassifier(n_estimators=60, max_depth=3, learning_rate=0.15).fit(X, rows[TARGET])
    with mlflow.start_run():
        logged = mlflow.xgboost.log_model(
            model,
            name="model",
            signature=mlflow.models.infer_signature(X),
            pip_requirements=["xgboost"],
            registered_model_name=name,
        )
    return str(logged.registered_model_version)


def training_rows() -> pd.DataFrame:
    return pd.read_parquet(DATA / "training.parquet")


def start() -> None:
    write_tables("january", seed=0)
    mlflow.MlflowClient().set_registered_model_alias(MODEL, "champion", train(training_rows()))


def fault() -> None:
    rows = training_rows()
    train(rows.assign(credit_score=1360 - rows["credit_score"]))


def drift() -> None:
    write_tables("february", seed=10, recession=True)


if __name__ == "__main__":
    steps = {"start": start, "fault": fault, "drift": drift}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("step", choices=steps)
    steps[parser.parse_args().step]()
