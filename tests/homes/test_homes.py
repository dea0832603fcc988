"""Each release leaves a populated home here, written by write.py. All of them must open whole."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.record import count
from whydrift.monitoring import compare
from whydrift.monitoring.gate.settings import METHOD_VERSION
from whydrift.monitoring.record import schema
from whydrift.monitoring.verification.replaying import differences
from whydrift.monitoring.workspace import Workspace

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def expected(request, tmp_path, monkeypatch):
    """Unpacks a home, and gives what its release saw in it."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHYDRIFT_HOME", str(tmp_path / "home"))
    return json.loads(Path("expected.json").read_text())


def test_this_release_has_left_a_home_that_tells_nothing_of_its_machine():
    with zipfile.ZipFile(Path(__file__).with_name(f"{version('whydrift')}.zip")) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not re.search(rb"file:/|/(tmp|home|root|Users|var)/|127\.0\.0\.1", content)


def test_every_row_and_file_is_read_as_it_was_written(expected):
    with Workspace() as workspace:
        record = workspace.record
        assert str(record.head()) == expected["head"]
        assert all(count(record, table.name.removeprefix("whydrift_")) for table in schema.CHAINED)
        snapshot = workspace.snapshots.load(record.snapshots.current("loans").snapshot)
        assert (snapshot.rows, snapshot.roles.segments) == (700, ("region",))
        assert set(snapshot.frame["branch"]) == {"007", "10", "20"}

        for entry, (status, feature) in expected["verdicts"].items():
            full = record.verdicts.load(int(entry))
            assert (full.stored.status, full.stored.feature) == (status, feature)
            assert full.verdict.checks
            profiles = {
                role: workspace.profiles.load(stored)
                for role, stored in full.evidence.profiles.items()
            }
            if "baseline" in profiles and full.stored.method_version == METHOD_VERSION:
                # A release that judges otherwise must say so by its method version.
                policy = full.subject.policy.policy
                again = compare(profiles["baseline"], profiles["candidate"], policy)
                assert differences(full.verdict, again) == []


def test_it_is_reported_on_and_written_to_and_still_verifies(expected, whydrift):
    report = whydrift("report", "loans", "--version", 4, "--no-log", "--json").json
    assert (report["status"], report["damage"]) == ("fail", [])
    assert len(whydrift("alerts", "list", "--json").json) >= 1
    assert whydrift("thresholds", "import", "thresholds.json", "--json").json == []
    assert whydrift("thresholds", "set", "reversal", "--fail", 0.5, "--reason", "New").code == 0
    verified = whydrift("verify", "--chain-only", "--head", expected["head"], "--json").json
    assert verified["status"] == "pass"
    assert verified["head"] != expected["head"]


@pytest.mark.parametrize("expected", ARCHIVES[-1:], indirect=True, ids=["newest"])
@pytest.mark.parametrize(
    "command",
    [
        "freeze loans table.csv --target y",
        "check loans",
        "run",
        "drift loans table.csv",
        "history loans",
        "explain loans",
        "calibrate loans",
        "thresholds import thresholds.json",
        "approve loans --version 2 --reason Agreed",
        "waive loans --version 4 --feature age --owner risk --until 2999-01-01 --reason Agreed",
        "alerts list",
        "report loans",
        "overview",
        "verify",
    ],
)
def test_a_home_from_a_newer_release_is_refused_untouched(expected, whydrift, command):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path("home").rglob("*")}

    with closing(sqlite3.connect("home/whydrift.db")) as database, database:
        database.execute("UPDATE whydrift_schema_version SET version_num = '9999'")
    before = files()
    result = whydrift(*command.split())
    assert (result.code, "Upgrade whydrift" in " ".join(result.err.split())) == (2, True)
    assert files() == before
