"""`whydrift report` and `whydrift overview`."""

import re
import shlex
import shutil
import sys
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import lending
from tests.support.record import tamper
from whydrift.monitoring.reports import uploading, write_report


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_real_check_is_reported_logged_and_reproduced(workspace, whydrift, home):
    for model in (lending.sound(1), lending.faulty()):
        lending.register(workspace, model)
    lending.freeze(workspace)
    client = lending.client(workspace)
    client.set_registered_model_tag("loans", "owner", "credit-risk")
    client.set_registered_model_alias("loans", "challenger", "2")
    run_id = whydrift("check", "loans", "--json").json["run_id"]

    done = whydrift("report", "loans", "--version", "@challenger", "--json")
    assert (done.code, done.json["status"], done.json["path"]) == (0, "fail", "loans-v2.html")
    page = Path("loans-v2.html").read_text()
    assert all(text in page for text in ("credit-risk", "@challenger", lending.FAULTY_FEATURE))
    assert workspace.runs.read(run_id, "report.html").decode() == page
    commands = [shlex.split(unescape(line)) for line in re.findall("<pre>(.*)</pre>", page)]
    assert [whydrift(*command[1:]).code for command in commands] == [0, 0]

    client.delete_registered_model("loans")
    for folder in (*home.glob("mlruns*"), home / "snapshots"):
        shutil.rmtree(folder)
    assert whydrift("report", "loans", "--no-log", "--out", "later.html").code == 0
    assert Path("later.html").read_text().count("<img") == page.count("<img")


def test_a_run_that_is_gone_costs_only_a_warning(workspace, story, whydrift):
    story.check(2, run_id="0" * 32)
    done = whydrift("report", "loans")
    assert done.code == 0
    assert "not logged to MLflow" in done.err
    assert "Version 2 passed" in Path("loans-v2.html").read_text()


def test_a_process_without_mlflow_loaded_logs_through_a_child(workspace, story, monkeypatch):
    run_id = lending.client(workspace).create_run("0").info.run_id
    entries = story.check(2, run_id=run_id), story.check(3, run_id="0" * 32)
    with monkeypatch.context() as patch:
        patch.setattr(uploading, "sys", SimpleNamespace(modules={}, executable=sys.executable))
        logged, lost = (write_report(workspace, entry, f"{entry}.html") for entry in entries)
    assert logged.warnings == ()
    assert workspace.runs.read(run_id, "report.html") == logged.path.read_bytes()
    assert "no longer has" in lost.warnings[0]


def test_the_verdict_is_chosen_by_version_entry_or_kind(story, whydrift):
    newest, older, fresh = story.error(3, "one"), story.error(2, "two"), story.fresh(1, shift=0)
    choices = {(): newest, ("--version", 2): older, ("--entry", older): older, ("--fresh",): fresh}
    for options, entry in choices.items():
        assert whydrift("report", "loans", *options, "--json").json["entry"] == entry


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "lons"], "nothing on a model 'lons'. It knows: loans"),
        (["report", "loans", "--version", "9"], "no verdict on version 9"),
        (["report", "loans", "--fresh"], "Run `whydrift drift` first"),
        (["report", "loans", "--entry", "1"], "no verdict on 'loans'"),
        (["report", "loans", "--entry", "3", "--fresh"], "Leave --version and --fresh out"),
        (["report", "loans", "--out", "report.docx"], ".html or .pdf or .zip"),
        (["report", "loans", "--out", "taken/report.html"], "Cannot write taken/report.html"),
        (["overview", "--out", "overview.pdf"], "ends in .html"),
    ],
)
def test_bad_use_is_explained_and_writes_nothing(story, whydrift, arguments, message):
    Path("taken").touch()
    done = whydrift(*arguments)
    assert (done.code, message in done.err) == (2, True), done.err
    assert [path.name for path in Path().iterdir()] == ["taken"]


def test_an_altered_record_is_reported_with_a_failing_exit(story, whydrift):
    assert whydrift("overview").code == 0
    tamper(story.record, "UPDATE whydrift_snapshots SET row_count = 9000")
    for command, path in {
        ("report", "loans"): "loans-v1.html",
        ("overview",): "overview.html",
    }.items():
        done = whydrift(*command)
        assert done.code == 2
        assert "altered at entry 1," in done.err
        assert "altered at entry 1," in Path(path).read_text()


def test_the_overview_rewrites_a_report_only_when_it_is_stale(story, whydrift):
    story.check(2, first=-1)
    (report,) = map(Path, whydrift("overview", "--versions", 1, "--json").json["reports"])
    assert "1 model, 1 open alert" in Path("overview.html").read_text()
    written = report.stat().st_mtime_ns
    story.record.snapshots.add("other", "s", source="x.csv", target="y", row_count=9)
    assert whydrift("overview", "--versions", 1, "--json").json["models"] == ["loans", "other"]
    assert report.stat().st_mtime_ns == written
    assert "never checked" in Path("overview.html").read_text()

    story.record.decisions.approve("loans", 2, "meant")
    whydrift("overview", "--versions", 1)
    assert "approved by override" in report.read_text()
    assert "Override" in Path("overview.html").read_text()


def test_the_overview_of_an_empty_record_says_how_to_start(whydrift):
    assert whydrift("overview").code == 0
    assert "no model yet" in Path("overview.html").read_text()
