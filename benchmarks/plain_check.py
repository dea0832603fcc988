"""The job of `whydrift check` as a team would script it with the usual libraries.

It validates the table with Great Expectations, explains two XGBoost versions with scikit-learn's
permutation importance and a batched ALE, compares them under a threshold from SQL, logs to
MLflow, and writes an alert to a file. It draws no plot and computes no interval.

Usage: plain_check.py FOLDER MODEL BASELINE CANDIDATE
"""

import json
import sys
from pathlib import Path

import great_expectations as gx
import mlflow
import numpy as np
import pandas as pd
import sqlalchemy as sa
from sklearn.inspection import permutation_importance

REPEATS, BINS = 5, 20


def validate(table: pd.DataFrame) -> None:
    expect = gx.expectations
    expectations = [expect.ExpectTableRowCountToBeBetween(min_value=1)]
    for name, column in table.items():
        expectations += [
            expect.ExpectColumnToExist(column=name),
            expect.ExpectColumnValuesToNotBeNull(column=name),
            expect.ExpectColumnValuesToBeBetween(
                column=name, min_value=float(column.min()), max_value=float(column.max())
            ),
        ]
    source = gx.get_context(mode="ephemeral").data_sources.add_pandas("tables")
    definition = source.add_dataframe_asset("snapshot").add_batch_definition_whole_dataframe("all")
    suite = gx.ExpectationSuite(name="snapshot", expectations=expectations)
    assert definition.get_batch({"dataframe": table}).validate(suite).success


def ale(model, X: pd.DataFrame, name: str) -> np.ndarray:
    edges = np.unique(np.quantile(X[name], np.linspace(0, 1, BINS + 1), method="inverted_cdf"))
    bins = np.clip(np.searchsorted(edges, X[name]) - 1, 0, len(edges) - 2)
    low, high = (model.predict_proba(X.assign(**{name: edges[bins + up]}))[:, 1] for up in (0, 1))
    counts = np.bincount(bins, minlength=len(edges) - 1)
    curve = np.cumsum(np.bincount(bins, high - low, len(counts)) / np.maximum(counts, 1))
    return curve - np.average(curve, weights=counts)


def main(folder: Path, name: str, baseline: str, candidate: str) -> int:
    table = pd.read_parquet(folder / "validation.parquet")
    validate(table)
    X, y = table.drop(columns="target"), table["target"]
    importance, curves = {}, {}
    for version in (baseline, candidate):
        model = mlflow.xgboost.load_model(f"models:/{name}/{version}")
        found = permutation_importance(
            model, X, y, scoring="roc_auc", n_repeats=REPEATS, random_state=0
        )
        importance[version] = dict(zip(X, found.importances_mean, strict=True))
        curves[version] = {feature: ale(model, X, feature) for feature in X}
    spread = model.predict_proba(X)[:, 1].std()
    distance = {
        feature: float(np.sqrt(np.mean((curve - curves[baseline][feature]) ** 2)) / spread)
        for feature, curve in curves[candidate].items()
    }
    worst = max(distance, key=distance.__getitem__)

    with sa.create_engine(f"sqlite:///{folder}/plain.db").begin() as sql:
        sql.exec_driver_sql("CREATE TABLE IF NOT EXISTS thresholds AS SELECT 0.15 AS fail")
        sql.exec_driver_sql("CREATE TABLE IF NOT EXISTS verdicts (version, failed, feature)")
        failed = distance[worst] > sql.exec_driver_sql("SELECT fail FROM thresholds").scalar_one()
        sql.exec_driver_sql("INSERT INTO verdicts VALUES (?, ?, ?)", (candidate, failed, worst))
    with mlflow.start_run():
        mlflow.log_metrics({f"distance/{feature}": value for feature, value in distance.items()})
        mlflow.log_dict(importance, "importance.json")
        mlflow.log_dict({key: list(curve) for key, curve in curves[candidate].items()}, "ale.json")
    if failed:
        (folder / "alert.txt").write_text(f"{name} version {candidate}: {worst} changed")
    print(json.dumps({"status": "fail" if failed else "pass", "findings": [{"feature": worst}]}))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
