from pathlib import Path

import pytest

from tests.support.applicants import applicants, fit_pipeline
from whydrift.monitoring.registry.publishing import publish

TABLE, TRAINING = applicants(), applicants(600, seed=1)


@pytest.fixture
def freeze(workspace, whydrift, tmp_path):
    publish(workspace.registry, "loans", fit_pipeline(TRAINING, numbers=["age"]))

    def run(table, *options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return whydrift("freeze", "loans", tmp_path / "table.csv", "--target", "outcome", *options)

    return run


def test_a_breaking_table_needs_consent_which_is_recorded(freeze, workspace, tmp_path):
    TRAINING.to_parquet(tmp_path / "training.parquet")
    first = freeze(TABLE, "--json", "--training", tmp_path / "training.parquet").json
    assert (first["rows"], first["overlap"]["training_rows"]) == (300, 600)
    assert first["snapshot"][:12] in freeze(TABLE).out

    in_months = TABLE.assign(age=TABLE["age"] * 12)
    refused = freeze(in_months)
    assert refused.code == 2
    assert "age: 100% of the values lie far outside" in refused.err
    assert freeze(in_months, "--accept-changes").code == 0
    old, new = workspace.record.snapshots.history("loans")
    assert (old.snapshot, old.accepted_changes) == (first["snapshot"], [])
    assert new.accepted_changes == ["age: 100% of the values lie far outside the earlier range"]


def test_the_newest_versions_columns_are_kept_where_the_table_has_them(freeze, workspace):
    publish(workspace.registry, "loans", fit_pipeline(TRAINING, numbers=["income", "insured"]))
    result = freeze(TABLE.drop(columns="insured"), "--json")
    assert result.json["roles"]["features"] == ["age", "branch", "income", "region"]
    assert "lacks 'insured'" in result.err


def test_a_lost_snapshot_is_restored_by_its_table_and_by_no_other(freeze, workspace):
    first = freeze(TABLE, "--json").json
    Path(first["location"]).unlink()
    assert "--accept-changes" in freeze(applicants(seed=2)).err
    assert freeze(TABLE).code == 0
    assert workspace.snapshots.load(first["snapshot"]).rows == 300
