"""`whydrift drift`."""

from pathlib import Path

import pandas as pd
import pytest

from tests.support import lending
from tests.support.lending import MODEL, client


@pytest.fixture
def fresh(tmp_path):
    """Write fresh loans to a file, with the credit scores lowered from some row on."""

    def write(name, lowered_from=None, *, labels=True, **columns):
        rows = lending.table().training.reset_index(drop=True).assign(**columns)
        if lowered_from is not None:
            rows.loc[lowered_from:, "credit_score"] -= 70
        rows.drop(columns=[] if labels else "defaulted").to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.mark.parametrize("labels", [True, False])
def test_drift_is_named_recorded_and_alerted_once(loans, whydrift, fresh, labels, loaded):
    calm = whydrift("drift", MODEL, fresh("calm.csv", labels=labels), "--json")
    assert (calm.code, calm.json["status"], calm.json["version"]) == (0, "pass", 1)

    shifted = whydrift("drift", MODEL, fresh("shifted.csv", 0, labels=labels), "--json")
    assert (shifted.code, shifted.json["findings"][0]["feature"]) == (1, "credit_score")
    assert whydrift("drift", MODEL, fresh("still.csv", 10, labels=labels)).code == 1
    loaded.clear()
    again = whydrift("drift", MODEL, fresh("copy.csv", 0, labels=labels))
    assert (again.code, loaded, "copy.csv" in again.out) == (1, [], True)
    assert f"{'with' if labels else 'without'} labels" in again.out

    assert [row.status for row in loans.record.verdicts.history()] == ["pass", "fail", "fail"]
    assert [alert.kind for alert in loans.record.alerts.open()] == ["drift"]
    assert loans.registry.resolve(MODEL, 1).tags == {}


def test_a_series_shows_drift_that_has_just_begun(loans, whydrift, fresh):
    client(loans).set_registered_model_alias(MODEL, "champion", "2")
    count = len(lending.table().training)
    months = pd.date_range("2026-01-01", periods=14, freq="MS").repeat(count // 14 + 1)[:count]
    file = fresh("year.csv", int((months < months[-1]).sum()), labels=False, issued=months)
    result = whydrift("drift", MODEL, file, "--time", "issued", "--every", "month", "--json")
    assert (result.code, result.json["version"]) == (1, 2)
    windows = result.json["windows"]
    assert [window["status"] == "fail" for window in windows] == [False] * 13 + [True]
    assert sum(window["rows"] for window in windows) == count
    assert Path(result.json["plot"]).read_bytes().startswith(b"\x89PNG")
    assert (
        "2027-02-01" in whydrift("drift", MODEL, file, "--time", "issued", "--every", "month").out
    )


def test_seasons_that_add_up_to_the_snapshot_are_no_drift(loans, whydrift, fresh):
    quarter = pd.qcut(lending.table().training["credit_score"], 4, labels=False).to_numpy()
    issued = pd.date_range("2026-01-01", periods=4, freq="QS")[quarter]
    file = fresh("seasons.csv", labels=False, issued=issued)
    result = whydrift("drift", MODEL, file, "--time", "issued", "--every", "quarter", "--json")
    assert result.json["windows"][-1]["status"] == "fail"
    assert (result.code, loans.record.alerts.open()) == (0, [])
    assert "as seasons do" in result.json["notes"][-1]


def test_a_window_that_lacks_a_feature_never_passes(loans, whydrift, tmp_path):
    lending.table().training.drop(columns="income").to_csv(tmp_path / "thin.csv", index=False)
    result = whydrift("drift", MODEL, tmp_path / "thin.csv", "--json")
    assert (result.code, result.json["status"]) == (2, "error")
    assert "'income'" in result.json["findings"][0]["message"]


@pytest.mark.parametrize(
    ("days", "options"),
    [
        (["01/02/2026", "01/03/2026"], ["--date-format", "%d/%m/%Y"]),
        (["2026/02/01", "2026/03/01"], []),
    ],
)
def test_times_are_read_as_other_dates_are(loans, whydrift, fresh, days, options):
    issued = days * (len(lending.table().training) // 2 + 1)
    file = fresh("dated.csv", labels=False, issued=issued[: len(lending.table().training)])
    windows = whydrift("drift", MODEL, file, "--time", "issued", *options, "--json").json["windows"]
    assert [window["start"][:10] for window in windows] == ["2026-02-01", "2026-03-01"]


def test_a_mistyped_period_records_nothing(loans, whydrift, fresh):
    result = whydrift("drift", MODEL, fresh("calm.csv"), "--every", "fortnight")
    assert (result.code, loans.record.verdicts.history()) == (2, [])
    assert "no period 'fortnight'" in result.err
