"""A small loan book with sound and faulty models, and a home in which they are registered."""

import sqlite3
from contextlib import closing
from functools import cache

import mlflow

from whydrift.flows.demo import scenario, training
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.snapshots import Roles, freeze_model

MODEL = "loans"
FAULTY_FEATURE = "credit_score"


@cache
def table():
    return scenario.loan_book(6_000)


@cache
def sound(seed):
    return training.train(table(), table().training, seed)


@cache
def faulty():
    return training.train(table(), scenario.reverse_feature(table(), FAULTY_FEATURE).training, 9)


def register(workspace, model, name=MODEL, features=None):
    example = table().training[features or table().features]
    return publish(workspace.registry, name, model, example)


def freeze(workspace, name=MODEL, rows=None):
    rows = table().validation if rows is None else rows
    return freeze_model(workspace, name, rows, Roles(table().target)).snapshot


def fill(workspace, name=MODEL):
    """Version 1, a harmless retrain as 2, a faulty one as 3, and a snapshot."""
    for model in (sound(1), sound(2), faulty()):
        register(workspace, model, name)
    freeze(workspace, name)


def client(workspace):
    return mlflow.MlflowClient(workspace.config.mlflow_uri, workspace.config.mlflow_uri)


def runs(workspace):
    """The MLflow runs of checks, oldest first."""
    experiment = client(workspace).get_experiment_by_name("whydrift")
    found = client(workspace).search_runs([experiment.experiment_id]) if experiment else []
    return found[::-1]


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


class Scripted(mlflow.pyfunc.PythonModel):
    """A custom model that runs a statement before it predicts."""

    def __init__(self, statement):
        self.statement = statement

    def predict(self, context, model_input, params=None):
        exec(self.statement, {"rows": model_input})
        return 1 / (1 + 2.0 ** ((model_input["credit_score"].to_numpy() - 600) / 50))
