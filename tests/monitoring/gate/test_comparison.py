"""What each check measures, and how findings tell it, on functions whose effects are known."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from tests.support.gate import boosted, changed, result, table, truth
from whydrift.explainers import parallel
from whydrift.explainers.errors import InputError
from whydrift.monitoring import Policy, Profile, Rule, Settings, Verdict, compare, profile
from whydrift.monitoring.gate import Waiver, inspect
from whydrift.monitoring.gate.history import history

X, y = table()
UNIT = truth(X).std()


@pytest.fixture(scope="module")
def baseline():
    return changed()


def test_a_profile_shows_no_drift_from_itself(baseline):
    verdict = compare(baseline, Profile.from_bytes(baseline.to_bytes()))
    assert (verdict.status, verdict.findings) == ("pass", ())
    assert result(verdict, "curve_distance", "a").value == 0
    assert Verdict.from_dict(verdict.to_dict()) == verdict


def test_distances_have_their_closed_forms(baseline):
    verdict = compare(baseline, changed(lambda X: 0.8 * X.c))
    expected = 0.8 * X.c.std() / UNIT
    assert result(verdict, "curve_distance", "c").value == pytest.approx(expected, rel=0.02)
    assert result(verdict, "importance_shift", "c").value == pytest.approx(expected, rel=0.05)
    assert result(verdict, "curve_distance", "a").value == pytest.approx(0, abs=1e-9)
    assert [finding.feature for finding in verdict.findings] == ["c"]


def test_a_group_is_named_with_its_share_and_its_shift(baseline):
    verdict = compare(baseline, changed(lambda X: 0.4 * (X.region == "west")))
    (finding,) = verdict.findings
    west = X.region == "west"
    assert (finding.check, finding.feature, finding.where) == ("local_shift", "region", "west")
    assert (finding.value, finding.share) == pytest.approx((0.4 / UNIT, west.mean()))
    mean = truth(X)[west].mean()
    assert f"from {mean:.2f} to {mean + 0.4:.2f}" in finding.message


def test_an_interaction_is_one_finding_that_names_both_features(baseline):
    verdict = compare(baseline, changed(lambda X: 0.7 * ((X.c > 0.5) & (X.region == "south"))))
    (finding,) = verdict.findings
    assert finding.check == "interaction_shift"
    assert finding.feature in ("c", "region")
    assert "south" in finding.message
    assert "at least 0.5" in finding.message or "at least 0.4" in finding.message


def test_a_reversal_is_placed_where_the_curves_part(baseline):
    finding = compare(baseline, changed(lambda X: 4 * np.maximum(X.b - 0.4, 0))).findings[0]
    assert "b: a higher value used to lower the prediction, and now raises it" in finding.message
    assert 0.3 < float(finding.where.removeprefix("above ")) < 0.6


def test_a_flipped_or_ignored_feature_is_called_broken(baseline):
    for addition, feature in ((lambda X: 2 * X.b, "b"), (lambda X: -0.3 * X.d, "d")):
        (finding,) = compare(baseline, changed(addition)).findings
        assert (finding.status, finding.feature) == ("fail", feature)
        assert finding.cause == "broken_feature"


def test_a_cliff_and_a_sudden_dominance_are_seen(baseline):
    cliff = result(compare(baseline, changed(lambda X: 1.0 * (X.d > 0.2))), "new_cliff", "d")
    assert cliff.status == "fail"
    assert cliff.value == pytest.approx(1 / UNIT, rel=0.1)
    leak = compare(baseline, changed(lambda X: 4 * X.idle)).findings[0]
    assert (leak.feature, leak.cause) == ("idle", "leakage")


def test_a_shift_of_all_predictions_blames_no_feature(baseline):
    (finding,) = compare(baseline, changed(lambda X: 0.5)).findings
    assert (finding.check, finding.feature) == ("prediction_shift", None)
    assert finding.value == pytest.approx(0.5 / UNIT)


def test_two_faults_are_two_findings(baseline):
    verdict = compare(baseline, changed(lambda X: 0.8 * X.c - 0.8 * X.idle))
    assert {finding.feature for finding in verdict.findings} == {"c", "idle"}


def test_near_ties_may_change_places_but_clear_leads_may_not():
    def weighted(*weights):
        return profile(lambda X: X[[*"abcd"]].to_numpy() @ weights, X)

    tied = compare(weighted(1, 0.98, 0.2, 0.19), weighted(0.98, 1, 0.19, 0.2))
    assert [result(tied, check).value for check in ("rank_tau", "rank_overlap")] == [1, 1]
    top_one = Policy((Rule("top_k_change", fail=0, top_k=1),))
    turned = compare(weighted(0.7, 0.5, 0.05, 0), weighted(0.05, 0.5, 0.9, 0), top_one)
    assert result(turned, "rank_ndcg").value == pytest.approx(0.688, abs=0.02)
    assert result(turned, "top_k_change").status == "fail"


def test_a_change_that_cancels_overall_is_found_in_its_segment():
    shop = np.where(X.idle.rank() % 2 == 0, "even", "odd")
    shop[:30] = "tiny"
    rows = X.assign(shop=shop)
    sign = {"even": 1, "odd": -1, "tiny": 0}
    old = profile(truth, rows, y, segments="shop")
    new = profile(lambda X: truth(X) + X.shop.map(sign) * X.d, rows, y, segments="shop")
    verdict = compare(old, new)
    assert result(verdict, "curve_distance", "d").status == "pass"
    assert result(verdict, "curve_distance", "d", "shop = even").status == "fail"
    assert result(verdict, "curve_distance", None, "shop = tiny").status == "skipped"
    assert verdict.findings[0].feature in ("d", "shop")


def test_without_labels_the_score_is_skipped_and_the_rest_judged():
    verdict = compare(changed(labelled=False), changed(lambda X: 2 * X.b, labelled=False))
    assert result(verdict, "score_drop").status == "skipped"
    assert (verdict.status, verdict.findings[0].feature) == ("fail", "b")


def test_many_classes_name_the_class_that_moved():
    def classes(slope):
        def model(X):
            odds = np.exp(np.column_stack([X.a, X.b, slope * X.c]))
            return odds / odds.sum(axis=1, keepdims=True)

        return profile(model, X, np.digitize(y, [-0.5, 0.5]))

    finding = compare(classes(2), classes(-2)).findings[0]
    assert finding.feature == "c"
    assert "class 2" in finding.message


@pytest.mark.parametrize("rows", [3, 12, 45])
def test_tiny_tables_are_judged(rows):
    old, new = (profile(m, X[:rows], y[:rows]) for m in (truth, lambda X: truth(X) - 6 * X.a))
    assert compare(old, old).status in ("pass", "warn")
    verdict = compare(old, new)
    expected = ("fail", "a") if rows > 3 else ("error", None)
    assert (verdict.status, verdict.findings[0].feature) == expected


def test_added_dropped_and_retyped_features_are_reported():
    def linear(*names):
        return profile(LinearRegression().fit(X[list(names)], y), X, y)

    added = compare(linear(*"abcd"), linear(*"abcd", "idle"))
    assert (added.status, added.findings[0].check) == ("warn", "feature_added")
    dropped = compare(linear(*"abcd"), linear(*"acd"))
    assert (dropped.status, dropped.findings[0].feature) == ("fail", "b")
    assert result(dropped, "feature_dropped", "b").status == "warn"

    codes = X[["a"]].assign(level=X.region.cat.codes.astype(int))
    old, new = (
        profile(XGBRegressor(n_estimators=10, enable_categorical=True).fit(rows, y), rows, y)
        for rows in (codes, codes.astype({"level": "category"}))
    )
    assert result(compare(old, new), "feature_retyped", "level").status == "warn"


def test_column_order_index_and_threads_change_nothing(monkeypatch):
    models = boosted(0), boosted(1, lambda X, y: y.__setitem__(X.c > 0.6, 0))
    labels, before = y > 0.5, X.copy()
    shuffled = X[X.columns[::-1]].set_axis(np.arange(len(X))[::-1] * 7)
    verdicts = []
    for rows, threads in ((X, 1), (shuffled, 3)):
        monkeypatch.setattr(parallel, "thread_count", lambda threads=threads: threads)
        verdicts.append(compare(*(profile(model, rows, labels) for model in models)))
    assert verdicts[0].status == "fail"
    assert verdicts[0] == verdicts[1]
    assert X.equals(before)


def test_profiles_of_other_rows_or_settings_are_refused(baseline):
    for other in (profile(truth, X[:500], y[:500]), changed(settings=Settings(bins=10))):
        with pytest.raises(InputError, match="cannot be compared"):
            compare(baseline, other)


def test_rules_are_literal_and_a_waiver_covers_one_finding(baseline):
    slight = changed(lambda X: 0.02 * X.c)
    strict = Policy((Rule("curve_distance", "c", fail=0.005),))
    assert compare(baseline, slight).status == "pass"
    assert compare(baseline, slight, strict).findings[0].threshold == 0.005
    waived = Policy(strict.rules, waivers=(Waiver("curve_distance", "c"),))
    assert compare(baseline, slight, waived).status == "pass"
    assert compare(baseline, changed(lambda X: 2 * X.b), waived).status == "fail"
    ranged = Policy((Rule("range_distance", "c", fail=0.012, low=0.7),))
    assert compare(baseline, slight, ranged).findings[0].check == "range_distance"


@pytest.mark.parametrize(
    ("known", "other", "left"),
    [
        (lambda X: -3 * X.a, lambda X: 0, []),
        (lambda X: 0.4 * (X.region == "west"), lambda X: 0, []),
        (lambda X: 0.7 * ((X.c > 0.5) & (X.region == "south")), lambda X: 0, []),
        (lambda X: -3 * X.a, lambda X: -1.2 * X.c, ["c"]),
        (lambda X: -3 * X.a, lambda X: 4, [None]),
        (lambda X: 0.5, lambda X: 0, []),
    ],
)
def test_a_waiver_covers_its_side_effects_but_hides_no_other_fault(baseline, known, other, left):
    candidate = changed(lambda X: known(X) + other(X))
    lead = compare(baseline, candidate).findings[0]
    verdict = compare(baseline, candidate, Policy(waivers=(Waiver(lead.check, lead.feature),)))
    assert [each.feature for each in verdict.findings if each.status != "waived"] == left
    assert verdict.status == ("fail" if left else "pass")


def test_a_range_declared_for_a_misspelt_feature_is_an_error(baseline):
    verdict = compare(baseline, baseline, Policy((Rule("range_distance", "misspelt", low=0),)))
    assert (verdict.status, verdict.findings[0].check) == ("error", "range_distance")


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        (Rule("monotonic", "a", direction="increasing"), "pass"),
        (Rule("monotonic", "b", direction="increasing"), "fail"),
        (Rule("monotonic", "region", direction="increasing"), "error"),
        (Rule("monotonic", "misspelt", direction="increasing"), "error"),
        (Rule("forbidden_feature", "Region "), "fail"),
        (Rule("forbidden_feature", "sex"), "pass"),
        (Rule("minimum_score", fail=-0.6), "pass"),
        (Rule("minimum_score", fail=-0.4), "fail"),
    ],
)
def test_declared_rules_need_no_baseline(baseline, rule, status):
    assert inspect(baseline, Policy((rule,))).status == status


def test_history_shows_creep(baseline):
    versions = {step: changed(lambda X, step=step: 0.1 * step * X.c) for step in (1, 2, 3)}
    creep = history(baseline, versions).query("feature == 'c'").distance.to_numpy()
    assert creep / creep[0] == pytest.approx([1, 2, 3])


def test_dominance_warns_of_a_baseline_but_not_of_its_every_retrain(baseline):
    dominated = changed(lambda X: 6 * X.a)
    assert inspect(dominated).findings[0].check == "dominance"
    assert result(compare(baseline, dominated), "dominance", "a").status == "warn"
    assert compare(dominated, dominated).status == "pass"
    assert compare(dominated, dominated, Policy((Rule("dominance", fail=0.9),))).status == "fail"
