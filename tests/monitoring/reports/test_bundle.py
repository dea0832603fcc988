import csv
import io
import json
import subprocess
import sys
import textwrap
import zipfile

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.postgres import postgres_server
from tests.support.record import populate
from tests.support.reported import MARKUP
from whydrift.monitoring.record import open_record
from whydrift.monitoring.reports import write_report
from whydrift.monitoring.reports.excerpt import altered, model_excerpt
from whydrift.monitoring.reports.tables import to_csv


def unpack(path, folder):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture
def bundle(shelf, tmp_path):
    return unpack(shelf.report("markup", "zip"), tmp_path)


def test_sha256sum_accepts_every_file_and_finds_a_change(bundle, program):
    command = [program("sha256sum"), "--strict", "-c", "SHA256SUMS"]
    done = subprocess.run(command, cwd=bundle, capture_output=True, text=True, check=True)
    files = {p.relative_to(bundle).as_posix() for p in bundle.rglob("*") if p.is_file()}
    assert set(done.stdout.splitlines()) == {f"{name}: OK" for name in files - {"SHA256SUMS"}}
    assert {"report.html", "report.pdf", "record.json", "tables/curves.csv"} < files
    readme = (bundle / "README.txt").read_text()
    assert all(name.removeprefix("tables/") in readme for name in files - {"README.txt"})
    (bundle / "tables/checks.csv").write_text("changed")
    assert subprocess.run(command, cwd=bundle, capture_output=True).returncode == 1


def test_the_readmes_own_script_checks_the_record_without_whydrift(bundle):
    readme = (bundle / "README.txt").read_text()
    script = textwrap.dedent(readme[readme.index("    import") : readme.index("Gaps in")])
    command = [sys.executable, "-I", "-S", "-c", script]
    subprocess.run(command, cwd=bundle, check=True)
    path = bundle / "record.json"
    record = json.loads(path.read_bytes())
    last = record["entries"][-1]
    assert record["head"] == f"{last['entry']}:{last['hash']}"
    assert (last["table"], last["row"]["override"]) == ("whydrift_approvals", 1)
    assert {entry["row"].get("model") for entry in record["entries"]} == {record["model"], None}
    last["row"]["override"] = 0
    path.write_text(json.dumps(record))
    assert subprocess.run(command, cwd=bundle, capture_output=True).returncode == 1


def test_the_tables_hold_the_recorded_numbers_and_no_formula(shelf, bundle):
    verdict = shelf.workspace.record.verdicts.load(shelf.entries["markup"]).verdict
    checks = pd.read_csv(bundle / "tables/checks.csv")
    assert checks["value"].dropna().tolist() == pytest.approx(
        verdict.to_frame()["value"].dropna().tolist(), rel=1e-12
    )
    assert {MARKUP[0], MARKUP[1], f"'{MARKUP[2]}", MARKUP[3]} < set(checks["feature"])
    for path in bundle.glob("tables/*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        for cell in cells:
            if cell.startswith(("=", "+", "-", "@")):
                assert float(cell) <= 0, path.name


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
@example("=1+1")
@example(" \t-2+3")
@example("'quoted")
def test_any_text_comes_back_by_dropping_one_apostrophe(text):
    content = to_csv(["name"], [{"name": text}]).decode("utf-8-sig")
    _, (cell,) = csv.reader(io.StringIO(content, newline=""))
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))


def test_it_holds_neither_rows_nor_their_predictions(story, tmp_path):
    written = write_report(story.workspace, story.check(2, first=-1), tmp_path / "audit.zip")
    folder = unpack(written.path, tmp_path / "audit")
    text = "".join(p.read_bytes().decode(errors="ignore") for p in folder.rglob("*") if p.is_file())
    found = story.X[["income", "debt"]].map(lambda value: repr(abs(value))[:12] in text)
    edges = story.profiles[2].profile.overall.curves["ale"]["income"].values
    assert set(story.X["income"][found["income"]]) == set(edges)  # quantiles, and nothing more
    assert not any(
        repr(p)[:12] in text for p in story.profiles[2].profile.predictions[:, 0].tolist()
    )


def test_an_excerpt_from_postgresql_matches_its_hashes():
    with postgres_server() as server, open_record(server.new_database()) as record:
        populate(record)
        head = record.head()
        excerpt = model_excerpt(record, "loans", head)
        assert [item["entry"] for item in excerpt] == list(range(1, head.entry // 2 + 1))
        assert altered(record, range(1, head.entry + 2)) == [head.entry + 1]
        assert json.loads(json.dumps(excerpt)) == excerpt
