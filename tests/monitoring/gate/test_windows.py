"""One model on fresh data."""

import numpy as np
import pandas as pd
import pytest

from tests.support.gate import result, table, truth
from whydrift.explainers.errors import InputError
from whydrift.monitoring import Policy, compare_windows
from whydrift.monitoring.gate import Waiver, window_series

X, y = table()
FRESH, FRESH_Y = table(seed=2)


@pytest.mark.parametrize("rows", [15, 60, 1_500])
def test_sampling_alone_fails_no_window_of_any_size(rows):
    for seed in range(10, 16):
        fresh, labels = table(rows, seed)
        assert compare_windows(truth, X, fresh, y, labels).status in ("pass", "warn")


def test_a_shift_is_measured_by_what_it_does_to_predictions():
    verdict = compare_windows(truth, X, FRESH.assign(b=FRESH.b + 0.4))
    (finding,) = verdict.findings
    assert (verdict.status, finding.feature, finding.cause) == ("fail", "b", "drifted_data")
    assert finding.value == pytest.approx(0.4 / truth(X).std(), rel=0.15)
    assert "lowers the prediction" in finding.message


def test_a_shift_in_an_ignored_feature_raises_nothing():
    assert compare_windows(truth, X, FRESH.assign(idle=FRESH.idle + 50)).status == "pass"


@pytest.mark.parametrize("broken", [FRESH.a * 100, 0.9])
def test_another_unit_or_a_stuck_value_is_a_broken_feature(broken):
    finding = compare_windows(truth, X, FRESH.assign(a=broken)).findings[0]
    assert (finding.feature, finding.cause) == ("a", "broken_feature")


def test_a_change_in_the_mix_of_levels_is_named():
    finding = compare_windows(truth, X, FRESH.assign(region="south")).findings[0]
    assert (finding.feature, finding.where, finding.share) == ("region", "south", 1)


def test_changed_outcomes_show_only_with_labels():
    assert compare_windows(truth, X, FRESH).status == "pass"
    verdict = compare_windows(truth, X, FRESH, y, FRESH_Y + 0.5)
    assert verdict.status == "fail"
    assert result(verdict, "outcome_shift").value == pytest.approx(0.5 / truth(X).std(), rel=0.1)


def test_unusable_windows_never_pass():
    assert compare_windows(truth, X, FRESH[:3]).status == "error"
    with pytest.raises(InputError, match="lack"):
        compare_windows(truth, X, FRESH.drop(columns="a"))


def test_a_series_shows_when_drift_began():
    months = np.arange(len(FRESH)) % 4 + 1
    times = pd.to_datetime({"year": 2025, "month": months, "day": 5})
    fresh = FRESH.assign(a=FRESH.a + 0.6 * (months > 2))
    series = window_series(truth, X, fresh, times, every="month")
    assert [each.verdict.status == "fail" for each in series.windows] == [False, False, True, True]
    assert series.verdict.findings[0].feature == "a"


def test_each_shifted_input_and_changed_outcomes_are_findings_of_their_own():
    fresh = FRESH.assign(a=FRESH.a + 0.8, b=FRESH.b + 0.3)
    verdict = compare_windows(truth, X, fresh, y, truth(fresh) + (FRESH_Y - truth(FRESH)) + 1)
    assert [finding.feature for finding in verdict.findings] == ["a", "b", None]


def test_an_array_with_another_column_is_not_read_by_position():
    old, new = (rows[[*"abc"]].to_numpy() for rows in (X, FRESH))
    with pytest.raises(InputError, match="have 4 columns"):
        compare_windows(lambda X: X.x0, old, np.c_[new[:, 2], new])


def test_a_waived_shift_hides_neither_a_fourth_one_nor_a_lost_score():
    waivers = Policy(waivers=tuple(Waiver("input_shift", name) for name in "abc"))
    fresh = FRESH.assign(**{name: FRESH[name] + 0.9 for name in "abcd"})
    assert compare_windows(truth, X, fresh, policy=waivers).findings[0].feature == "d"
    fresh = FRESH.assign(a=FRESH.a + 0.5)
    labels = np.random.default_rng(0).permutation(truth(fresh))
    verdict = compare_windows(truth, X, fresh, y, labels, policy=waivers)
    assert (verdict.status, verdict.findings[0].check) == ("fail", "window_score_drop")
