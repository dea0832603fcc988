"""thresholds, waive and alerts, on a record of synthetic verdicts."""

import json

import pytest

from tests.support.postgres import free_port
from tests.support.record import add, failed, subject
from tests.support.webhook import TOKEN, webhook
from whydrift.monitoring.gate.policy import Rule
from whydrift.monitoring.workspace import Workspace

WHY = ("--reason", "[red]agreed[/red]")
TERMS = ("--owner", "risk", "--until", "2999-01-31", *WHY)


@pytest.fixture
def record(monkeypatch):
    monkeypatch.setenv("WHYDRIFT_ACTOR", "ci-bot")
    with Workspace() as workspace:
        yield workspace.record


@pytest.fixture
def set_(whydrift):
    return lambda *arguments: whydrift("thresholds", "set", *arguments, *WHY, "--json")


def test_the_most_specific_threshold_wins_and_history_keeps_all(record, whydrift, set_):
    set_("reversal", "--fail", 0.3, "--model", "loans", "--feature", "age")
    set_("reversal", "--fail", 0.2, "--model", "loans")
    set_("reversal", "--fail", 0.1)
    assert set_("reversal", "--fail", 0.1).json == []

    def limit(model, feature):
        return record.policy(model).policy.rule("reversal", feature).fail

    assert [limit("loans", "age"), limit("loans", "x"), limit("cards", "age")] == [0.3, 0.2, 0.1]
    listed = whydrift("thresholds", "list", "--model", "loans", "--json").json
    assert sorted(row["fail"] for row in listed if row["check"] == "reversal") == [0.2, 0.3]
    assert whydrift("thresholds", "unset", "reversal", "--model", "loans", *WHY).code == 0
    assert limit("loans", "x") == 0.1
    history = whydrift("thresholds", "history", "--json").json
    assert [(row["actor"], row["removed"]) for row in history[2:]] == [
        ("ci-bot", False),
        ("ci-bot", True),
    ]
    assert WHY[1] in whydrift("thresholds", "history").out
    assert "built in" in whydrift("thresholds", "list").out


def test_a_name_that_the_record_does_not_know_is_pointed_out(record, set_):
    details = {"columns": [{"name": "age"}]}
    record.snapshots.add("loans", "s", source="f", target="y", row_count=9, details=details)
    assert set_("reversal", "--fail", 1, "--model", "loans", "--feature", "age").err == ""
    (row,) = set_("reversal", "--fail", 2, "--model", "loans", "--feature", "Age ").json
    assert row["feature"] == "age"
    assert "'aeg'" in set_("reversal", "--fail", 1, "--model", "loans", "--feature", "aeg").err
    assert "'aeg'" in set_("reversal", "--fail", 1, "--feature", "aeg").err
    assert "mean 'loans'" in set_("reversal", "--fail", 1, "--model", "Loans").err
    assert "'laons'" in set_("reversal", "--fail", 1, "--model", "laons").err


def test_leaving_a_limit_out_never_unblocks(set_):
    def limits(*arguments):
        (row,) = set_(*arguments).json
        return row["warn"], row["fail"]

    assert "--fail or --adaptive" in set_("curve_distance", "--warn", 0.01).json["error"]
    assert limits("curve_distance", "--fail", 0.5) == (None, 0.5)
    assert limits("curve_distance", "--warn", 0.3) == (0.3, 0.5)
    assert limits("curve_distance", "--fail", 0.2) == (0.2, 0.2)
    assert limits("curve_distance", "--fail", "none") == (0.2, None)
    assert limits("forbidden_feature", "--feature", "sex") == (None, 0)
    assert set_("forbidden_feature", "--feature", "sex").json == []
    assert limits("minimum_score", "--fail", -3.5) == (None, -3.5)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["reversl", "--fail", 1], "Try: reversal"),
        (["reversal"], "give --warn or --fail"),
        (["reversal", "--fail", "nan"], "finite"),
        (["reversal", "--fail", "0,1"], "such as 0.1"),
        (["reversal", "--warn", 2, "--fail", 1], "warn must not be above"),
        (["reversal", "--fail", 1, "--model", ""], "blank"),
        (["monotonic", "--feature", "age"], "give a direction"),
    ],
)
def test_a_bad_threshold_is_refused(record, set_, arguments, remedy):
    result = set_(*arguments)
    assert (result.code, record.head().entry) == (2, 0)
    assert remedy in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_gives_another_record_the_same_policy(
    record, whydrift, tmp_path, monkeypatch, encoding
):
    rules = [
        ("007", Rule("monotonic", "소득", direction="decreasing")),
        (None, Rule("range_distance", "age", fail=1e-3, low=0)),
        (None, Rule("reversal", warn=0.1, fail=0.2, adaptive=True)),
    ]
    record.thresholds.set_all(rules, reason="why")
    file = tmp_path / "policy.json"
    whydrift("thresholds", "export", file)
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    monkeypatch.setenv("WHYDRIFT_HOME", str(tmp_path / "elsewhere"))
    assert len(whydrift("thresholds", "import", file, "--json").json) == 3
    assert whydrift("thresholds", "import", file, "--json").json == []
    with Workspace() as other:
        assert other.record.policy("007").policy == record.policy("007").policy


def test_replace_removes_only_rules_of_the_models_in_the_file(record, whydrift, tmp_path):
    record.thresholds.set_all([(m, Rule("reversal", fail=1)) for m in "ab"], reason="why")
    item = {"model": "a", "check": "new_cliff", "fail": 2}
    (tmp_path / "p.json").write_text(json.dumps({"format": 1, "thresholds": [item]}))
    whydrift("thresholds", "import", tmp_path / "p.json", "--replace")
    kept = {(row.model, row.check_name) for row in record.thresholds.current()}
    assert kept == {("a", "new_cliff"), ("b", "reversal")}


def holding(second):
    return f'{{"format": 1, "thresholds": [{{"check": "new_cliff", "fail": 1}}, {second}]}}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2, "rules": {}}', "Upgrade whydrift"),
        ("[]", '"format": 1'),
        ("check,fail", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (holding('{"check": "reversal", "fial": 1}'), "threshold 2: fial"),
        (holding('{"check": "reversal", "warn": 1}'), 'give "fail" a limit'),
        (holding('{"check": "reversal", "fail": true}'), "valid number"),
        (holding('{"check": "reversal", "fail": NaN}'), "finite"),
        (holding('{"check": "reversal", "fail": 1, "fail": 2}'), "given twice"),
        (holding('{"check": "new_cliff", "fail": 2}'), "Keep one"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_changes_nothing(record, whydrift, tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    result = whydrift("thresholds", "import", tmp_path / "p.json")
    assert (result.code, record.head().entry) == (2, 0)
    assert cause in result.err


def test_a_waiver_covers_the_one_finding_that_is_named(record, whydrift):
    def waive(*arguments):
        return whydrift("waive", "loans", "--version", 2, *arguments, "--json")

    assert "Check it first" in waive(*TERMS).err
    add(record, failed("income", "age"))
    assert "curve_distance of income; curve_distance of age" in waive(*TERMS).err
    assert "no such finding" in waive("--feature", "region", *TERMS).err
    assert "--owner" in waive("--feature", "age", *WHY).err
    assert "such as 2030-01-31" in waive("--feature", "age", *TERMS, "--until", "01/02/30").err

    assert waive("--feature", "age", *TERMS).json["expires_at"] == "2999-01-31T23:59:59+00:00"
    assert [waiver.feature for waiver in record.policy("loans", 2).policy.waivers] == ["age"]
    assert record.policy("loans", 3).waivers == ()
    waive("--feature", "age", "--all-versions", *TERMS)
    assert len(record.policy("loans", 3).waivers) == 1
    assert waive("--withdraw", *WHY).code == 0
    assert record.policy("loans", 2).waivers == ()


def test_alerts_are_listed_until_acknowledged(record, whydrift):
    first, second = (add(record, failed("[b]x"), subject(version)).alert for version in (2, 3))
    assert first.message in whydrift("alerts", "list").out
    assert whydrift("alerts", "ack", first.id, "mistyped").code == 2
    assert len(record.alerts.open()) == 2
    for _ in range(2):
        assert whydrift("alerts", "ack", first.id, *WHY, "--json").json[0]["reason"] == WHY[1]
    (listed,) = whydrift("alerts", "list", "--json").json
    assert (listed["model"], listed["version"], listed["message"]) == ("loans", 3, second.message)
    everything = whydrift("alerts", "list", "--all", "--json").json
    assert everything[0]["acknowledged"]["actor"] == "ci-bot"
    assert whydrift("alerts", "list", "--model", "cards", "--json").json == []


def test_alerts_test_tries_each_receiver_and_prints_no_secret(whydrift, monkeypatch):
    assert whydrift("alerts", "test").code == 2
    with webhook() as hook:
        monkeypatch.setenv("WHYDRIFT_ALERT_URLS", hook.url)
        assert whydrift("alerts", "test", "--json").json[0]["delivered"]
        dead = f"json://me:{TOKEN}@127.0.0.1:{free_port()}"
        monkeypatch.setenv("WHYDRIFT_ALERT_URLS", f"{dead} {hook.url}")
        result = whydrift("alerts", "test")
    assert (result.code, len(hook.messages)) == (1, 2)
    assert "could not be reached" in result.out
    assert TOKEN not in result.out + result.err
