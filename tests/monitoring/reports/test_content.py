"""What a report says, read from the plain data that both formats are set from."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from xgboost import XGBClassifier

from tests.support.record import add, in_days, tamper
from tests.support.reported import Story
from whydrift.monitoring import Rule, Settings, Verdict, compare
from whydrift.monitoring.gate import CheckResult
from whydrift.monitoring.gate.settings import EXTRAS
from whydrift.monitoring.plots.purified import purified_overlays
from whydrift.monitoring.reports import dossier, glossary, words
from whydrift.monitoring.reports.document import Banner, Figure, Notice, Table
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.outline import compose


class Report:
    def __init__(self, workspace, entry):
        self.dossier = Dossier(workspace, entry)
        self.document = compose(self.dossier)
        self.sections = {section.id: section.blocks for section in self.document.sections}
        (self.banner,) = self.blocks("verdict", Banner)

    def blocks(self, section, kind):
        return [block for block in self.sections[section] if isinstance(block, kind)]

    def text(self, section):
        return repr([block for block in self.sections[section] if not isinstance(block, Figure)])

    def rows(self, section):
        return [
            dict(zip((column.title for column in table.columns), row, strict=True))
            for table in self.blocks(section, Table)
            for row in table.rows
        ]

    @property
    def notices(self):
        return {notice.status: notice for notice in self.blocks("verdict", Notice)[::-1]}


@pytest.fixture(scope="module")
def reports(shelf):
    return {case: Report(shelf.workspace, entry) for case, entry in shelf.entries.items()}


def waive(story, entry, **terms):
    for cause in story.record.verdicts.load(entry).verdict.findings:
        terms = {"owner": "risk", "expires_at": in_days(7), "reason": "agreed"} | terms
        story.record.decisions.waive("loans", 2, cause.check, cause.feature, **terms)


@pytest.mark.parametrize(
    ("case", "status", "headline"),
    [
        ("baseline", "baseline", "Version 1 is the baseline"),
        ("pass", "pass", "Version 2 passed"),
        ("fail", "fail", "Version 3 is blocked"),
        ("error", "error", "Version 4 could not be evaluated"),
        ("fresh", "fail", "The data has drifted"),
        ("markup", "fail", "Version 2 failed, and was approved by override"),
    ],
)
def test_every_report_has_twelve_sections_and_leads_with_its_verdict(
    shelf, reports, case, status, headline
):
    report = reports[case]
    assert [s.number for s in report.document.sections] == [*map(str, range(1, 13)), "A"]
    assert all(report.sections.values())
    assert (report.banner.status, report.banner.headline) == (status, headline)
    assert str(shelf.workspace.record.head()) in report.text("verdict")
    assert report.dossier.damage == []


def test_a_failure_names_its_cause_and_shows_that_curve_first(reports):
    report = reports["fail"]
    assert report.notices["fail"].text.startswith("income: ")
    assert "Do not release version 3." in report.text("verdict")
    assert report.blocks("verdict", Figure)[0].pictures[0].alt == "The effect of income"


def test_the_appendix_has_every_check_of_the_whole_table(reports):
    checks = reports["fail"].dossier.verdict.checks
    listed = [row for row in reports["fail"].rows("appendix") if "Result" in row]
    wanted = [check for check in checks if check.segment is None or check.status != "pass"]
    assert sorted(row["Result"] for row in listed) == sorted(check.status for check in wanted)
    shown = [float(row["Value"].replace("\u2212", "-")) for row in listed if row.get("Value")]
    values = [check.value for check in wanted if check.value is not None]
    assert sorted(shown) == pytest.approx(sorted(values), rel=0.01, abs=1e-4)


def test_segments_have_their_row_counts(reports):
    rows = reports["fail"].rows("segments")
    assert len(rows) == 4
    assert sum(int(row["Rows"]) for row in rows) == 900


def test_a_check_that_this_release_does_not_know_is_still_shown(story):
    novel = CheckResult(check="top_reason_novelty", status="pass", value=0.25, detail="against all")
    entry = add(story.record, Verdict("pass", checks=(novel,)), story.subject(2, 1)).stored.entry
    report = Report(story.workspace, entry)
    assert report.rows("appendix")[0]["Check"] == "top_reason_novelty"
    assert report.rows("reasons")[0]["What was seen"] == "against all"


def test_optional_measures_are_explained_and_purified_effects_drawn(story):
    trees = Story(story.workspace, "trees", rows=400)
    trees.X["region"] = trees.X["region"].astype("category")
    trees.settings = Settings(extras=("purified", "reasons"))
    booster = XGBClassifier(n_estimators=20, max_depth=2, enable_categorical=True)
    trees.model = lambda first: booster.fit(trees.X, trees.y)
    trees.check(1)
    report = Report(story.workspace, trees.check(2))
    assert {"Purification", "Top reasons"} < {row["Method"] for row in report.rows("methods")}
    assert "against the average row" in report.rows("reasons")[0]["What was seen"]
    figure = report.blocks("checks", Figure)[-1]
    assert (len(figure.pictures), "main effects" in figure.caption) == (4, True)

    profile = trees.profiles[2].profile
    stored, drawn = profile.extras["purified"]["effects"]["age"], purified_overlays(profile)["age"]
    assert drawn.values[-1] is None
    for series, form in zip(drawn.series, ("raw", "pure"), strict=True):
        points = dict(zip(stored["values"], stored[form][:, 0], strict=True))
        assert dict(zip(drawn.values, series.value, strict=True)) == points


def test_every_optional_measure_is_in_the_glossary():
    assert set(glossary.EXTRAS) == set(EXTRAS)


def test_a_regression_speaks_of_predictions_and_not_of_classes(story):
    prices = Story(story.workspace, "prices", rows=400)
    prices.model = lambda first: lambda X: 2e5 + 5e4 * first * X["income"] + 1e4 * X["debt"]
    prices.y = prices.model(1)(prices.X) + 1e4 * prices.y
    prices.check(1)
    report = Report(story.workspace, prices.check(2, first=-1))
    assert report.banner.status == "fail"
    assert "class" not in report.text("verdict")
    assert report.blocks("verdict", Figure)[0].caption.startswith("How the prediction moves")
    assert report.rows("performance")[0]["Constant prediction"].startswith("\u2212")


def test_history_compares_with_the_previous_version_as_the_gate_would(story):
    story.check(2, first=0.5)
    report = Report(story.workspace, story.check(3, first=-1))
    verdict = compare(story.profiles[2].profile, story.profiles[3].profile)
    against = {row["Against"]: row for row in report.rows("history") if "Against" in row}
    previous = against["Version 2: the previous one checked"]
    assert previous["Moved most"] == "income"
    assert previous["Distance"] == words.measure(dossier.largest_drift(verdict).distance)
    assert previous["Distance"] != against["Version 1: the baseline"]["Distance"]


def test_only_thresholds_that_predate_the_check_are_in_force(story):
    story.record.thresholds.set(Rule("curve_distance", "age", 0.2, 0.25), reason="before")
    entry = story.check(2)
    story.record.thresholds.set(Rule("curve_distance", "age", 0.8, 0.9), reason="afterwards")
    report = Report(story.workspace, entry)
    (row,) = (row for row in report.rows("thresholds") if "Why" in row)
    assert (row["Why"], row["Limits"]) == ("before", "warns above 0.2, blocks above 0.25")
    assert row["Set by"].startswith("tester, ")
    assert "1 change since" in report.text("thresholds")


def test_an_override_stays_on_the_front_page_once_the_version_is_the_baseline(story):
    failed = story.check(2, first=-1)
    story.record.decisions.approve("loans", 2, "the reversal is meant")
    report = Report(story.workspace, story.check(2, baseline=2))
    assert report.banner.status == "baseline"
    assert f"over a verdict of “fail” (entry {failed})" in report.notices["override"].text
    assert report.notices["override"].detail == "Reason: the reversal is meant"
    assert "not the latest" in Report(story.workspace, failed).notices["note"].text


def test_an_approval_before_the_check_does_not_read_as_an_override_of_it(story):
    story.record.decisions.approve("loans", 2, "in a hurry")
    report = Report(story.workspace, story.check(2, first=-1))
    assert report.banner.headline == "Version 2 is blocked"
    assert "before any check" in report.notices["approved"].text


def test_an_approval_of_other_files_is_not_this_versions(story):
    story.record.decisions.approve("loans", 2, "another model", artifact_hash="other")
    report = Report(story.workspace, story.check(2))
    assert "approved" not in report.notices
    assert "Nobody had signed" in report.text("sign-off")
    assert all("Decision" not in row for row in report.rows("history"))


@pytest.mark.parametrize("ending", ["expired", "ended early"])
def test_a_pass_under_a_waiver_says_so_and_ends_with_it(story, monkeypatch, ending):
    failed = story.check(2, first=-1)
    waive(story, failed)
    entry = story.check(2)
    report = Report(story.workspace, entry)
    assert report.banner.headline == "Version 2 passed under a waiver"
    assert "the owner is risk" in report.notices["waived"].text
    assert f"failed an earlier check (entry {failed})" in report.notices["note"].text
    assert "thresholds, calibration or waivers" in report.text("history")

    if ending == "expired":
        later = datetime.now(UTC) + timedelta(days=8)
        monkeypatch.setattr(dossier, "datetime", type("Clock", (), {"now": lambda zone: later}))
    else:
        waive(story, failed, expires_at=None)
    report = Report(story.workspace, entry)
    assert report.banner.status == "lapsed"
    assert f"({ending})" in report.text("limits")


def test_an_edited_row_is_named_on_the_front_page(story):
    entry = story.check(2, first=-1)
    tamper(story.record, f"UPDATE whydrift_verdicts SET status = 'pass' WHERE entry = {entry}")
    report = Report(story.workspace, entry)
    assert report.banner.status == "damaged"
    assert f"altered at entry {entry}," in report.notices["damaged"].text


def test_a_report_without_its_profile_says_what_it_lacks(story, home):
    entry = story.check(2, first=-1)
    (home / story.profiles[1].path).write_bytes(b"other")
    report = Report(story.workspace, entry)
    assert "baseline's stored measurements" in report.notices["damaged"].text
    assert report.notices["fail"].text.startswith("income: ")


def test_an_unregistered_model_has_a_report(story):
    subject = replace(story.subject(2, 1), version=None)
    entry = add(story.record, Verdict.error("No MLmodel file."), subject).stored.entry
    assert Report(story.workspace, entry).banner.headline.startswith("The unregistered model could")


def test_a_wide_model_draws_the_curves_that_matter_and_lists_every_feature(story, monkeypatch):

    monkeypatch.setattr("whydrift.monitoring.reports.sections.effects.MOST_CURVES", 2)
    wide = Story(story.workspace, "wide", names=[f"x{at}" for at in range(32)], rows=200)
    report = Report(story.workspace, wide.check(1))
    assert len(report.blocks("checks", Figure)[-1].pictures) == 2
    assert "These are 2 of 32" in report.text("checks")
    for column in ("Feature", "Column"):
        assert {row[column] for row in report.rows("appendix") if column in row} == set(wide.names)
