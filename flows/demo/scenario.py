"""The demo's data: a table to train on, a copy with a planted fault, and validation rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whydrift.explainers.errors import InputError

SEED = 0
MOST_ROWS = 40_000
FEWEST_ROWS = 200
_VALIDATION_SHARE = 0.3
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Table:
    """Labelled rows, split once."""

    name: str
    source: str
    target: str
    classify: bool
    training: pd.DataFrame
    validation: pd.DataFrame

    @property
    def features(self) -> list[str]:
        return [column for column in self.training if column != self.target]


@dataclass(frozen=True)
class Fault:
    """Training rows that went wrong in one feature."""

    feature: str
    story: str
    training: pd.DataFrame


def loan_book(rows: int = 20_000) -> Table:
    """Synthetic loans, with text, missing values and a known way of defaulting."""
    random = np.random.default_rng(SEED)
    income = random.lognormal(10.6, 0.45, rows).round(-2)
    loans = pd.DataFrame(
        {
            "income": income,
            "debt_to_income": random.beta(2.5, 6, rows).round(3),
            "credit_score": random.normal(680, 60, rows).clip(450, 850).astype(int),
            "loan_amount": (income * random.lognormal(-1.2, 0.5, rows)).round(-2),
            "late_payments": random.poisson(0.5, rows),
            "years_employed": random.gamma(2, 3.5, rows).round(),
            "purpose": random.choice(["car", "home", "education", "business"], rows),
            "region": random.choice(["north", "east", "south", "west"], rows),
        }
    )
    log_odds = (
        -1.9
        - 1.1 * np.log(income / 40_000)
        + 4.5 * (loans["debt_to_income"] - 0.3)
        - (loans["credit_score"] - 680) / 65
        + 0.5 * loans["late_payments"]
        + 0.9 * np.exp(-loans["years_employed"] / 3)
        + 0.6 * (loans["purpose"] == "business")
        - 0.3 * (loans["purpose"] == "home")
    )
    loans["defaulted"] = (random.logistic(size=rows) < log_odds).astype(int)
    loans.loc[random.random(rows) < 0.06, "years_employed"] = np.nan
    return split(loans, "loans", "a synthetic loan book", "defaulted")


def mislabel_high_earners(table: Table) -> Fault:
    """The loan book's fault, which hardly shows in the score."""
    loans = table.training.copy()
    refinanced = np.random.default_rng(SEED + 1).random(len(loans)) < 0.25
    loans.loc[(loans["income"] > 70_000) & refinanced, table.target] = 1
    story = "a bad join marked some repaid loans of high earners as defaults"
    return Fault("income", story, loans)


def reverse_feature(table: Table, feature: str) -> Fault:
    """A fault for any table: one feature's values swap ends, and keep their type."""
    rows = table.training.copy()
    values = rows[feature].dropna()
    if pd.api.types.is_numeric_dtype(values):
        levels, story = np.sort(values.unique()), f"a bug reversed the scale of {feature}"
    else:
        outcome = pd.Series(pd.factorize(rows[table.target], sort=True)[0], rows.index)
        levels = outcome.groupby(values, observed=True).mean().sort_values().index
        story = f"a bug swapped the codes of {feature}"
    swapped = rows[feature].map(dict(zip(levels, levels[::-1], strict=True)))
    rows[feature] = swapped.astype(rows[feature].dtype)
    return Fault(feature, story, rows)


def split(frame: pd.DataFrame, name: str, source: str, target: str) -> Table:
    """Keep the labelled rows and the columns worth learning from, and set validation rows aside."""
    if target not in frame:
        raise InputError(
            f"{source} has no column {target!r}. Give --target one of: {', '.join(frame)}."
        )
    rows = frame.dropna(subset=target)
    if len(rows) < FEWEST_ROWS or rows[target].nunique() < 2:
        raise InputError(
            f"The demo needs at least {FEWEST_ROWS} labelled rows, with differing labels; "
            f"{source} has {len(rows)}, with {rows[target].nunique()} distinct."
        )
    rows = rows.sample(min(len(rows), MOST_ROWS), random_state=SEED).reset_index(drop=True)
    features = [column for column in rows if column != target and _is_feature(rows[column])]
    if not features:
        raise InputError(f"{source} has no column of numbers or categories besides the target.")
    classify = _has_classes(rows[target])
    rows = rows[[*features, target]].replace([np.inf, -np.inf], np.nan).dropna(subset=target)
    # Rounding down within each class leaves no class that the model has never seen.
    groups = rows.groupby(rows[target] if classify else np.zeros(len(rows)), observed=True)
    held_out = groups.cumcount() + 1 <= _VALIDATION_SHARE * groups[target].transform("size")
    return Table(name, source, target, classify, rows[~held_out], rows[held_out])


def _has_classes(labels: pd.Series) -> bool:
    distinct = labels.nunique()
    if pd.api.types.is_numeric_dtype(labels):
        return bool(distinct <= 10 and (labels % 1 == 0).all())
    if distinct > _MOST_CLASSES:
        raise InputError(
            f"The target {labels.name!r} has {distinct} different values that are not numbers. "
            f"The demo takes a number, or up to {_MOST_CLASSES} classes."
        )
    return True


def _is_feature(column: pd.Series) -> bool:
    """Leave out constants, times and identifiers."""
    distinct = column.nunique()
    if distinct < 2 or column.dtype.kind in "mM":
        return False
    if pd.api.types.is_numeric_dtype(column):
        return bool(column.dtype.kind == "f" or distinct < len(column))
    return bool(distinct <= len(column) / 4)
