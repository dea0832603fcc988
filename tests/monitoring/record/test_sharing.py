"""The record and the files on servers that other tools use too."""

import fsspec
import sqlalchemy as sa

from tests.support.applicants import applicants, fit_pipeline
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.workspace import Workspace


def test_the_gate_with_mlflow_in_the_same_database_and_files_at_a_url(
    postgres, whydrift, home, tmp_path, monkeypatch
):
    url, storage = postgres.new_database(), f"memory://{tmp_path}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHYDRIFT_DATABASE_URL", url)
    monkeypatch.setenv("WHYDRIFT_STORAGE_URL", storage)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url.replace("postgresql:", "postgresql+psycopg:"))
    sound = applicants(2000, seed=1)
    with Workspace() as workspace:
        assert workspace.record.head().entry == 0  # ours first: MLflow migrates beside it
        for table in (sound, sound.assign(age=98 - sound["age"])):
            publish(workspace.registry, "loans", fit_pipeline(table))
        tables = sa.inspect(workspace.record.ledger.database.engine).get_table_names()
    assert {"whydrift_verdicts", "model_versions", "alembic_version"} <= set(tables)

    applicants().to_csv("table.csv")
    frozen = whydrift("freeze", "loans", "table.csv", "--target", "outcome", "--json").json
    assert whydrift("check", "loans", "--json").json["findings"][0]["feature"] == "age"
    checked = whydrift("verify", "--json").json["checked"]
    assert (checked["snapshots"], checked["profiles"]) == (1, 2)
    assert not any((home / name).exists() for name in ("snapshots", "profiles", "whydrift.db"))

    fsspec.filesystem("memory").pipe_file(frozen["location"], b"other")
    assert "altered" in whydrift("verify", "--json").json["problems"][0]["message"]
