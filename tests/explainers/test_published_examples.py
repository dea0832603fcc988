"""The examples run, on synthetic tables where they need public ones, and show what they claim."""

import sys

import numpy as np
import pandas as pd
import pytest

from examples.published import (
    a2d2e_length_scales,
    a2d2e_real,
    a2d2e_simulated,
    purification_california,
    purification_compas,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def run(example, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments)])
    example.main()


def test_partial_dependence_suffers_most_from_correlated_inputs():
    errors = a2d2e_simulated.compare(1, a2d2e_simulated.FUNCTIONS[1:2])
    trees = errors.set_index(["model", "dependence"]).loc["XGBoost", "high"]
    assert trees["PDP"] > 1.5 * max(trees["ALE"], trees["A2D2E cell"])


def test_a_spiky_process_misleads_ale_more_than_the_cube():
    errors = a2d2e_length_scales.compare(1, [0.01]).iloc[0]
    assert errors["ALE"] > errors["A2D2E paper"]


def test_on_iris_the_cell_mode_follows_ale():
    curves = a2d2e_real.compare(*a2d2e_real.iris())["petal length (cm)"]
    assert (curves["A2D2E cell"] - curves["ALE"]).std() < 0.1 * curves["ALE"].std()


def test_the_california_case_reports_each_weighting(tmp_path, monkeypatch, capsys):
    table = pd.DataFrame(np.random.default_rng(0).integers(8, size=(300, 2)))
    table.columns = purification_california.PLACE
    table.assign(MedHouseVal=table.prod(axis=1)).to_parquet(tmp_path / "california_housing.parquet")
    run(purification_california, monkeypatch, "--data", tmp_path)
    rows = [line.split()[0] for line in capsys.readouterr().out.splitlines()[-4:]]
    assert rows == ["raw", "uniform", "laplace", "empirical"]


def test_the_compas_case_reports_each_feature(tmp_path, monkeypatch, capsys):
    columns = [*purification_compas.NOT_FEATURES, "age", "priors_count"]
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 7)), columns=columns)
    table.to_parquet(tmp_path / "compas_two_year.parquet")
    run(purification_compas, monkeypatch, "--data", tmp_path, "--replications", 1)
    assert capsys.readouterr().out.count("priors_count") == 2


def test_a_missing_table_is_named(tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        run(a2d2e_real, monkeypatch, "--data", tmp_path)
    assert "has no auto_mpg.parquet" in capsys.readouterr().err
