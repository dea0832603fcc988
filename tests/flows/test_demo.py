"""`whydrift demo`: the whole job as a process, and its plot on other kinds of table."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from whydrift.flows.demo import scenario, training
from whydrift.monitoring import compare, profile


def survey(rows=1_500):
    """Synthetic rows with text, missing values, an identifier, a date and three targets."""
    random = np.random.default_rng(5)
    plan = random.choice(["basic", "plus", "pro"], rows)
    usage = random.lognormal(size=rows)
    signal = 3 * (plan == "pro") + np.log(usage) + random.normal(0, 0.5, rows)
    return pd.DataFrame(
        {
            "id": [f"c{number}" for number in range(rows)],
            "joined": pd.date_range("2020-01-01", periods=rows),
            "plan": pd.Series(plan).mask(random.random(rows) < 0.05),
            "usage": pd.Series(usage).mask(random.random(rows) < 0.1),
            "paperless": random.random(rows) < 0.5,
            "spend": signal,
            "left": np.where(signal > 1, "Yes", "No"),
            "tier": np.array(["low", "middle", "high"])[np.digitize(signal, [0, 2])],
        }
    )


def for_target(target):
    return survey().drop(columns=list({"spend", "left", "tier"} - {target}))


def test_the_demo_runs_twice_and_touches_nothing_of_the_users(tmp_path):
    for_target("left").to_csv(tmp_path / "survey.csv", index=False)
    theirs = tmp_path / "theirs"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / "prefect.toml").write_text(f'[api]\nurl = "http://{address}/api"')
        environment = os.environ | {
            "MLFLOW_TRACKING_URI": f"http://{address}",
            "MLFLOW_REGISTRY_URI": f"http://{address}",
            "MLFLOW_RUN_ID": "theirs",
            "PREFECT_API_URL": f"http://{address}/api",
            "PREFECT_HOME": str(theirs),
            "WHYDRIFT_ALERT_URLS": f"json://{address}",
            "WHYDRIFT_DATABASE_URL": f"sqlite:///{theirs}.db",
            "WHYDRIFT_HOME": str(theirs),
            "WHYDRIFT_STORAGE_URL": str(theirs),
        }

        def demo(*options):
            script = "from whydrift.flows.cli import main; main()"
            command = [sys.executable, "-c", script, "demo", *options]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done

        shown = demo()
        second = json.loads(demo("--data", "survey.csv", "--target", "Left", "--json").stdout)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert shown.stderr == ""
    assert "PASS loans version 2" in shown.stdout
    assert "FAIL loans version 3" in shown.stdout
    assert "fail  income" in shown.stdout
    assert "whydrift: loans version 3 is blocked" in shown.stdout
    assert "synthetic" in (tmp_path / "whydrift-demo" / "loans-report.html").read_text()
    _, harmless, faulty = second["verdicts"]
    assert (harmless["status"], faulty["status"]) == ("pass", "fail")
    assert faulty["findings"][0]["feature"] == second["faulty_feature"] == "plan"
    made = {path.name for path in tmp_path.iterdir()}
    assert made == {"prefect.toml", "survey.csv", "whydrift-demo"}


@pytest.mark.parametrize("target", ["spend", "tier"])
def test_the_planted_fault_is_found_in_regression_and_in_classes(target):
    table = scenario.split(for_target(target), "survey", "a survey", target)
    assert table.features == ["plan", "usage", "paperless"]
    baseline = training.train(table, table.training, 1)
    fault = scenario.reverse_feature(table, training.leading_feature(table, baseline))
    assert fault.training.dtypes.equals(table.training.dtypes)
    assert fault.training.isna().equals(table.training.isna())

    retrains = training.train(table, table.training, 2), training.train(table, fault.training, 3)
    rows = table.validation
    first, harmless, faulty = (
        profile(model, rows[table.features], rows[target]) for model in (baseline, *retrains)
    )
    assert compare(first, harmless).status == "pass"
    assert compare(first, faulty).findings[0].feature == fault.feature


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--data", "survey.csv"], "together"),
        (["--data", "survey.csv", "--target", "gone"], "has no column 'gone'"),
        (["--data", "survey.csv", "--target", "id"], "not numbers"),
        (["--folder", "."], "not the demo's"),
    ],
)
def test_bad_use_is_explained(whydrift, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    survey().to_csv("survey.csv", index=False)
    result = whydrift("demo", *options)
    assert result.code == 2
    assert said in result.err
