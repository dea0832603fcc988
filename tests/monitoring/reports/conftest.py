import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.support.record import in_days
from tests.support.reported import MARKUP, Story
from whydrift.monitoring import Config, Rule, Workspace
from whydrift.monitoring.reports import write_report


@dataclass(frozen=True, eq=False)
class Shelf:
    """A record that tests only read. Each report is written once, when first asked for."""

    workspace: Workspace
    entries: dict
    folder: Path

    @cache  # noqa: B019 - it lives as long as the session
    def report(self, case, suffix):
        return write_report(
            self.workspace, self.entries[case], self.folder / f"{case}.{suffix}"
        ).path


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with Workspace(Config(home=folder / "home", actor="tester")) as workspace:
        loans = Story(workspace, segments=["region"])
        entries = {
            "baseline": loans.check(1),
            "pass": loans.check(2),
            "fail": loans.check(3, first=-1),
            "error": loans.error(4, "Version 4 needs a column that the snapshot lacks."),
            "fresh": loans.fresh(1, shift=1),
        }
        species = Story(workspace, "species", classes=3)
        species.check(1)
        entries["multiclass"] = species.check(2, first=-1)
        entries["markup"] = _full_of_markup(workspace)
        yield Shelf(workspace, entries, folder)


def _full_of_markup(workspace):
    """An overridden failure, in which every name and reason is awkward."""
    name, text, record = f"../{MARKUP[0]} 대출", " ".join(MARKUP), workspace.record
    story = Story(workspace, name, names=[*MARKUP, "long_" * 30], levels=MARKUP)
    story.check(1)
    record.thresholds.set(Rule("curve_distance", MARKUP[2], 0.5, 0.6), model=name, reason="@SUM(1)")
    entry = story.check(2, first=-1, description=text, tags={"owner": text, text: "\u202e\0"})
    cause = record.verdicts.load(entry).verdict.findings[0]
    terms = {"owner": "+owner", "expires_at": in_days(7), "reason": text * 3}
    record.decisions.waive(name, 2, cause.check, cause.feature, **terms)
    record.decisions.approve(name, 2, f"=cmd() {text * 40}")
    return entry


@pytest.fixture
def story(home):
    """A model with its baseline checked, in the home that commands open."""
    os.environ["WHYDRIFT_ACTOR"] = "tester"
    with Workspace() as workspace:
        story = Story(workspace, rows=400)
        story.check(1)
        yield story


@pytest.fixture(scope="session")
def program():
    def find(name):
        if not shutil.which(name):
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"{name} is not on PATH")
        return shutil.which(name)

    return find
