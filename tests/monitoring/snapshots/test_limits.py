"""Input past each real limit, read by a process that could not hold it."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.dummy import DummyClassifier

from whydrift.explainers import as_model
from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import ReadOptions, Roles, freeze_table, limits, read_table

CAPPED_READER = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import read_table
answers = {}
for name in sys.argv[1:]:
    try:
        answers[name] = str(read_table(name).shape)
    except InputError as error:
        answers[name] = str(error)
print(json.dumps(answers))
"""


def archive(rows, columns):
    def write(path):
        header = ",".join(f"x{at}" for at in range(columns)) + "\n"
        thousand_rows = gzip.compress((b"1," * (columns - 1) + b"1\n") * 1000)
        path.write_bytes(gzip.compress(header.encode()) + thousand_rows * (rows // 1000 + 1))

    return write


def parquet(rows, columns):
    nothing = pa.nulls(rows, pa.float64())
    return lambda path: pq.write_table(pa.table({f"x{at}": nothing for at in range(columns)}), path)


def sparse(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)


def stray_cell(at):
    def write(path):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active[at] = "x"
        book.save(path)

    return write


def unpacks_too_far(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        for _ in range(limits.MAX_WORKBOOK_BYTES // 2**20 + 1):
            sheet.write(bytes(2**20))


FILES = {
    "allowed.csv.gz": (archive(1000, 20), "(2000, 20)"),
    "long.csv.gz": (archive(50 * limits.MAX_ROWS, 2), "5,000,000 rows"),
    "wide.csv.gz": (archive(1, limits.MAX_COLUMNS + 1), "limit is 5,000"),
    "large.csv.gz": (archive(10**6, 1000), "100,000 rows, the limit for 1,000 columns"),
    "heavy.csv": (sparse, "2,048 MiB"),
    "line.csv": (lambda path: path.write_text("x,y\n1,2\n3," + "4" * 10**7), "2 MB"),
    "long.parquet": (parquet(limits.MAX_ROWS + 1, 1), "5,000,000 rows"),
    "wide.parquet": (parquet(1, limits.MAX_COLUMNS + 1), "limit is 5,000"),
    "large.parquet": (parquet(10**6, 101), "the limit for 101 columns"),
    "wide.xlsx": (stray_cell("XFD2"), "limit is 5,000"),
    "large.xlsx": (stray_cell("K1000000"), "10,000,000 cells"),
    "vast.xlsx": (stray_cell("XFD1048576"), "10,000,000 cells"),
    "heavy.xlsx": (unpacks_too_far, "512 MiB"),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (write, _) in FILES.items():
        write(folder / name)
    command = [sys.executable, "-c", CAPPED_READER, *FILES]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused_within_a_gigabyte(answers, name):
    assert FILES[name][1] in answers[name]


@pytest.mark.parametrize("name", ["table.csv.gz", "table.parquet"])
def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    table = pd.DataFrame({"x": ["long text " * 10] * 10_000})
    (table.to_parquet if name.endswith("parquet") else table.to_csv)(tmp_path / name, index=False)
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * (tmp_path / name).stat().st_size)
    with pytest.raises(InputError, match="MiB, the limit"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS", "MAX_BYTES"])
def test_an_endless_query_is_cut_off(tmp_path, monkeypatch, limit):
    (tmp_path / "empty.db").touch()
    monkeypatch.setattr(limits, limit, 25_000)
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x FROM n"
    with pytest.raises(InputError, match="the limit"):
        read_table(f"sqlite:///{tmp_path}/empty.db", options=ReadOptions(query=endless))


@pytest.mark.parametrize(
    ("levels", "classes", "cause"),
    [
        (limits.MAX_LEVELS + 1, 2, "100,000 categories"),
        (1000, limits.MAX_CLASSES + 1, "200 classes"),
    ],
)
def test_too_many_categories_or_classes_are_refused(levels, classes, cause):
    table = pd.DataFrame({"x": map("id{}".format, range(levels)), "y": np.arange(levels) % classes})
    model = as_model(DummyClassifier().fit(table[["x"]], table["y"]))
    with pytest.raises(InputError, match=cause):
        freeze_table(table, [model], Roles("y"))
