"""A small synthetic table with every kind of column, and a model fitted on it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FEATURES = ["income", "age", "branch", "region", "insured"]


def applicants(rows=300, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"person-{seed}-{row}" for row in range(rows)],
            "income": random.lognormal(10, 0.5, rows).round(2),
            "age": random.integers(18, 80, rows),
            "branch": random.choice(["007", "10", "20"], rows),
            "region": random.choice(["EU", "NA", "APAC"], rows),
            "insured": random.random(rows) < 0.5,
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "D"),
        }
    )
    risk = (40 - table["age"]) / 10 + (table["branch"] == "007") + random.logistic(size=rows)
    table.loc[::17, "income"] = np.nan
    return table.assign(outcome=np.where(risk > 0, "late", "paid"))


def fit_pipeline(table, numbers=("income", "age", "insured")):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), list(numbers)),
        (OneHotEncoder(handle_unknown="ignore"), ["branch", "region"]),
    )
    inputs = table[[*numbers, "branch", "region"]]
    return make_pipeline(columns, LogisticRegression()).fit(inputs, table["outcome"])
