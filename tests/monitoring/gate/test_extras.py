"""The optional measures: grouped and conditional importance, SHAP, pairs, purified effects."""

import pytest

from tests.support.gate import changed, result, table, trained, truth
from whydrift.explainers.errors import InputError
from whydrift.monitoring import Profile, Settings, compare, profile
from whydrift.monitoring.gate.settings import EXTRAS

ALL = Settings(extras=EXTRAS)


def lost(X, y):
    X["a"] = 0.0


def test_each_is_quiet_on_a_retrain_and_sees_a_lost_feature():
    baseline = Profile.from_bytes(trained(0, None, ALL).to_bytes())
    harmless, faulty = (compare(baseline, trained(7, fault, ALL)) for fault in (None, lost))
    for check, feature in [
        ("grouped_importance_shift", "a"),
        ("conditional_importance_shift", "a"),
        ("shap_shift", "a"),
        ("purified_distance", "a"),
        ("top_reason_change", None),
    ]:
        assert result(harmless, check, feature).status == "pass"
        assert result(faulty, check, feature).status == "fail"
    assert harmless.status == "pass"
    assert faulty.findings[0].feature == "a"


def test_a_new_interaction_has_its_closed_form():
    settings, (X, _) = Settings(extras="interactions"), table()
    old, new = changed(settings=settings), changed(lambda X: 2 * X.c * X.d, settings=settings)
    pairs = [check for check in compare(old, new).checks if check.check == "interaction_strength"]
    strongest = max(pairs, key=lambda check: check.value)
    assert {strongest.feature, strongest.where.removeprefix("with ")} == {"c", "d"}
    assert strongest.value == pytest.approx(2 * (X.c * X.d).std() / truth(X).std(), rel=0.1)
    assert strongest.status == "fail"


def test_twins_that_trade_places_keep_their_grouped_importance():
    X, y = table()
    X, settings = X.assign(twin=X.a + 0.01 * X.idle), Settings(extras="grouped_importance")
    old = profile(truth, X, y, settings)
    new = profile(lambda X: truth(X.assign(a=X.twin)), X, y, settings)
    grouped = result(compare(old, new), "grouped_importance_shift", "a")
    assert grouped.value < 0.01
    assert "together with twin" in grouped.detail


def test_one_that_does_not_apply_is_listed_as_skipped():
    plain = changed(labelled=False, settings=Settings(extras=("purified", "grouped_importance")))
    verdict = compare(plain, plain)
    assert "tree ensembles" in result(verdict, "purified_distance").detail
    assert result(verdict, "grouped_importance_shift").status == "skipped"


def test_an_unknown_one_is_refused_with_the_choices():
    with pytest.raises(InputError, match="conditional_importance"):
        Settings(extras=("shapley",))
