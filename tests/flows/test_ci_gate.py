"""`whydrift check` as a CI job uses it: files, exit statuses, aliases and remote servers."""

from xml.etree import ElementTree

import mlflow
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support import lending
from tests.support.lending import FAULTY_FEATURE, MODEL
from whydrift.flows.ci_files import literal
from whydrift.monitoring.gate.policy import Rule


def aliases(workspace):
    return {alias: v.number for v in workspace.registry.versions(MODEL) for alias in v.aliases}


def counts(path):
    suite = ElementTree.parse(path).find("testsuite")
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure"))
    return int(suite.get("failures")), int(suite.get("errors"))


def test_files_and_alias_follow_the_verdict(loans, whydrift, tmp_path):
    junit, summary = tmp_path / "out" / "junit.xml", tmp_path / "summary.md"
    options = ["--junit", junit, "--summary", summary, "--promote", "champion"]

    assert whydrift("check", MODEL, "--version", 2, *options).code == 0
    assert (counts(junit), aliases(loans)) == ((0, 0), {"champion": 2})
    assert summary.read_text().startswith("### PASS")

    assert whydrift("check", MODEL, "--version", 9, *options).code == 2
    assert counts(junit) == (0, 1)
    assert "has no version 9" in summary.read_text()

    assert whydrift("check", MODEL, *options).code == 1
    assert counts(junit)[0] >= 2
    assert FAULTY_FEATURE in ElementTree.parse(junit).findall(".//failure")[1].get("message")
    assert literal(FAULTY_FEATURE) in summary.read_text()
    assert aliases(loans) == {"champion": 2}


def test_strict_blocks_a_warning_without_changing_the_record(loans, whydrift, tmp_path):
    loans.record.thresholds.set(Rule("curve_distance", "income", warn=0.0), reason="any change")
    check = ["check", MODEL, "--version", 2, "--json", "--junit", tmp_path / "junit.xml"]
    summary = tmp_path / "summary.md"
    strict = whydrift(*check, "--strict", "--promote", "champion", "--summary", summary)
    assert "is blocked by --strict" in summary.read_text()
    assert (strict.code, strict.json["status"], aliases(loans)) == (1, "warn", {})
    assert counts(tmp_path / "junit.xml") == (2, 0)
    lenient = whydrift(*check)
    assert (lenient.code, lenient.json["entry"]) == (0, strict.json["entry"])
    assert counts(tmp_path / "junit.xml") == (0, 0)


def test_a_model_is_gated_before_it_is_registered(loans, whydrift, tmp_path):
    folder = tmp_path / "model"
    mlflow.sklearn.save_model(
        lending.faulty(), folder, serialization_format="cloudpickle", pip_requirements=[]
    )
    blocked = whydrift("check", MODEL, "--uri", folder, "--json")
    assert (blocked.code, blocked.json["version"], blocked.json["baseline"]) == (1, None, 1)
    logged = loans.registry.resolve(MODEL, 2).source
    assert whydrift("check", MODEL, "--uri", logged).code == 0
    assert not any(version.tags for version in loans.registry.versions(MODEL))
    missing = whydrift("check", MODEL, "--uri", (tmp_path / "nowhere").as_uri())
    assert missing.code == 2
    assert "cannot be read" in " ".join(missing.out.split())


@given(st.text("ab *_`[]()<>|\\#!&;~$@:/.w\n-", min_size=1))
def test_text_stays_text_in_markdown(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(f"| a |\n| --- |\n| x {literal(text)} x |")
    children = [token for token in tokens if token.type == "inline"][1].children
    assert {child.type for child in children} == {"text"}
    shown = "".join(child.content for child in children).replace("\u2060", "")
    assert shown.split() == ["x", *text.split(), "x"]
