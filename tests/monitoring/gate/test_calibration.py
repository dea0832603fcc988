"""Really retrained models: quiet on harmless ones, sharp on faults."""

import json

import numpy as np
import pytest

from tests.support.gate import changed, result, table, trained, truth
from whydrift.explainers.errors import InputError
from whydrift.monitoring import Policy, calibrate, compare, profile


def biased_tail(X, y):
    y[(X.c > 0.7) & (X.idle > 0.3)] = 0


def slightly_biased_group(X, y):
    y[(X.region == "west") & (np.arange(len(y)) % 8 == 0)] = 1


def lost(X, y):
    X["c"] = 0.0


def rescaled(X, y):
    X["b"] *= 100


def leaked(X, y):
    X["d"] = y - 0.5 + X.d


@pytest.fixture(scope="module")
def policy():
    learned = calibrate(trained(seed) for seed in range(6))
    return Policy.from_dict(json.loads(json.dumps(learned.to_dict(), allow_nan=False)))


@pytest.mark.parametrize("seed", range(6, 12))
def test_harmless_retrains_are_not_blocked(policy, seed):
    for each in (None, policy):
        verdict = compare(trained(0), trained(seed), each)
        assert verdict.status != "fail"
        assert verdict.calibrated == (each is not None)


@pytest.mark.parametrize(
    ("fault", "features"),
    [(biased_tail, {"c", "idle"}), (lost, {"c"}), (rescaled, {"b"}), (leaked, {"d"})],
)
def test_faults_are_blocked_and_named_in_few_findings(policy, fault, features):
    for each in (None, policy):
        verdict = compare(trained(0), trained(20, fault), each)
        assert verdict.status == "fail"
        assert verdict.findings[0].feature in features
        assert len(verdict.findings) <= 2


def test_calibration_is_sharper_than_the_defaults(policy):
    faulty = trained(21, slightly_biased_group)
    default, learned = (compare(trained(0), faulty, each) for each in (None, policy))
    assert (learned.status, learned.findings[0].feature) == ("fail", "region")
    limits = [result(each, "curve_distance", "region").fail for each in (learned, default)]
    assert limits[0] < limits[1]


def test_two_versions_are_not_hair_triggered():
    for first in (0, 2, 4):
        few = calibrate([trained(first), trained(first + 1)])
        statuses = {compare(trained(first), trained(seed), few).status for seed in range(6, 12)}
        assert "fail" not in statuses


def test_versions_without_noise_are_not_hair_triggered():
    good = [changed(lambda X, step=step: 1e-7 * step * X.a) for step in range(6)]
    verdict = compare(good[0], changed(lambda X: 0.02 * (X.a + X.idle)), calibrate(good))
    assert (verdict.status, verdict.calibrated) == ("pass", True)


def test_a_baseline_that_was_changed_on_purpose_is_the_one_expected(policy):
    approved = trained(20, biased_tail)
    assert compare(approved, approved, policy).status == "pass"
    assert compare(approved, trained(22, biased_tail), policy).status != "fail"
    assert compare(approved, trained(1), policy).status == "fail"


def test_an_unfit_calibration_is_set_aside_with_a_note(policy):
    copies = calibrate([trained(0)] * 6)
    for baseline, unfit, why in ((changed(), policy, "labels"), (trained(0), copies, "alike")):
        verdict = compare(baseline, baseline, unfit)
        assert not verdict.calibrated
        assert why in verdict.notes[0]


def test_one_version_or_two_tables_are_refused():
    with pytest.raises(InputError, match="at least 2"):
        calibrate([trained(0)])
    with pytest.raises(InputError, match="cannot be compared"):
        calibrate([changed(), profile(truth, *table(seed=5))])
