import gzip
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.applicants import applicants
from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import Column, ReadOptions, read_table, table_hash

TABLE = applicants(40).drop(columns="id")
KNOWN = {
    "income": Column("number"),
    "age": Column("integer"),
    "branch": Column("text", ("007", "10", "20")),
    "region": Column("text", ("EU", "NA", "APAC")),
    "insured": Column("boolean"),
    "opened": Column("date"),
    "outcome": Column(),
}
CSV = TABLE.to_csv(index=False)


def csv(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def read_text(folder, text, /, columns=None, **options):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, columns, options=ReadOptions(**options))


def assert_is_the_table(frame):
    pd.testing.assert_frame_equal(frame[TABLE.columns], TABLE, check_dtype=False, check_exact=True)
    assert table_hash(frame) == table_hash(read_table(TABLE, KNOWN))


SPELLINGS = {
    "plain": CSV,
    "tabs": csv(sep="\t"),
    "decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "thousands": csv(float_format="{:,.2f}".format),
    "byte-order mark and Windows line ends": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title": "Validation set, 2024\n\n" + CSV,
    "padded title": "Validation set,,,,,,\n,,,,,,\n" + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,,,,,\n"),
    "trailing separator": CSV.replace("\n", ",\n"),
    "spaces and quotes": csv(quoting=1).replace('","', '", "'),
    "NA": csv(na_rep="NA"),
    "index": TABLE.to_csv(),
    "order and case": csv(TABLE[TABLE.columns[::-1]].rename(columns=str.upper)),
    "day first": csv(date_format="%d.%m.%Y"),
    "month first": csv(date_format="%m/%d/%Y"),
    "yes and no": csv(TABLE.assign(insured=np.where(TABLE["insured"], "Yes", "no"))),
    "codes that lost their zeros": csv(TABLE.astype({"branch": int})),
    "whole numbers with a point": csv(TABLE.astype({"age": float})),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(tmp_path, spelling):
    assert_is_the_table(read_text(tmp_path, SPELLINGS[spelling], KNOWN))


def _workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["Synthetic"]}).to_excel(book, sheet_name="About")
        TABLE.to_excel(book, sheet_name="Rows", index=False, startrow=2)


FORMATS = {
    "table [1].csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode())),
    "table.csv.zip": lambda path: TABLE.to_csv(path, index=False),
    "table [1].PARQUET": TABLE.to_parquet,
    "narrow.parquet": TABLE.astype(
        {"income": "float32", "age": "Int8", "region": "category", "opened": "datetime64[ns]"}
    ).to_parquet,
    "indexed.parquet": TABLE.set_index("opened").assign(notes=[[1, 2]] * 40).to_parquet,
    "table.xlsx": _workbook,
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_table(tmp_path, name):
    FORMATS[name](tmp_path / name)
    assert_is_the_table(read_table(tmp_path / name, KNOWN))


def test_a_query_gives_the_same_table(tmp_path):
    with closing(sqlite3.connect(tmp_path / "loans.db")) as database:
        TABLE.to_sql("loans", database)
    options = ReadOptions(query="SELECT * FROM loans WHERE outcome NOT LIKE '%:x'")
    assert_is_the_table(read_table(f"sqlite:///{tmp_path}/loans.db", KNOWN, options=options))


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    TABLE.to_parquet(tmp_path / "table", partition_cols=["outcome"], index=False)
    frame = read_table(tmp_path / "table", KNOWN).sort_values("opened", ignore_index=True)
    assert_is_the_table(frame)


def test_a_failed_formula_is_no_missing_value(tmp_path):
    TABLE.astype({"age": object}).replace({"age": {TABLE["age"][0]: "#DIV/0!"}}).to_excel(
        tmp_path / "table.xlsx", index=False
    )
    with pytest.raises(InputError, match=r"'age', row 1 .* not a number"):
        read_table(tmp_path / "table.xlsx", KNOWN)


def test_day_numbers_are_not_taken_for_dates(tmp_path):
    with pytest.raises(InputError, match="day number"):
        read_text(tmp_path, "x,y\n45292,a\n", {"x": Column("date")})


@pytest.mark.parametrize("name", FORMATS)
def test_a_missing_column_is_told_among_those_that_are_there(tmp_path, name):
    FORMATS[name](tmp_path / name)
    with pytest.raises(InputError, match=r"no column 'salary'.*'income'"):
        read_table(tmp_path / name, {"salary": Column(), "age": Column()})


_CELLS = st.text(st.sampled_from("ab ,;\"'\n\t#é"), max_size=6).map("a{}b".format)


@given(st.lists(st.tuples(_CELLS, _CELLS), min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, rows, separator):
    table = pd.DataFrame(rows, columns=["x", "y"])
    columns = dict.fromkeys(table, Column("text"))
    frame = read_text(tmp_path_factory.mktemp("text"), csv(table, sep=separator), columns)
    pd.testing.assert_frame_equal(frame, table)


def test_a_failed_query_keeps_its_password():
    with pytest.raises(InputError, match="could not be read") as error:
        read_table("nosuchdb://ann:hunter2@localhost/loans", options=ReadOptions(query="SELECT 1"))
    assert "hunter2" not in str(error.value)


def test_without_a_model_the_values_decide(tmp_path):
    frame = read_text(tmp_path, csv(sep=";", decimal=","), missing=("",))
    assert_is_the_table(frame)


def test_a_name_matches_in_any_style_but_numbers_stay_apart(tmp_path):
    wanted = dict.fromkeys(["total_charges", "lag_1_2"], Column())
    assert list(read_text(tmp_path, "TotalCharges,Lag 1-2\n1,2\n", wanted)) == list(wanted)
    with pytest.raises(InputError, match="no column 'lag_1_2'"):
        read_text(tmp_path, "TotalCharges,lag_12\n1,2\n", wanted)


def test_a_category_is_known_whatever_its_spaces_and_the_form_of_its_accents(tmp_path):
    text = "x,y\nSa\u0303o Paulo,1\nS\u00e3o\u00a0Paulo,2\n"
    frame = read_text(tmp_path, text, {"x": Column("text", ("S\u00e3o Paulo",))})
    assert list(frame["x"]) == ["S\u00e3o Paulo"] * 2


def test_the_model_decides_what_a_code_is(tmp_path):
    text = "code,y\n007,1\n010,2\n"
    assert list(read_text(tmp_path, text, {"code": Column("integer")})["code"]) == [7, 10]
    assert list(read_text(tmp_path, text, {"code": Column("text")})["code"]) == ["007", "010"]


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_numbers_are_read_to_the_last_bit(numbers):
    frame = read_table(pd.DataFrame({"x": map(repr, numbers)}), {"x": Column("number")})
    assert frame["x"].tolist() == numbers


def test_ledger_signs(tmp_path):
    frame = read_text(tmp_path, 'x,y\n(1.5),a\n2.5-,a\n\u22123,a\n"+1,000.5",a\n')
    assert frame["x"].tolist() == [-1.5, -2.5, -3, 1000.5]


def test_no_row_is_taken_for_a_comment_or_a_quotation(tmp_path):
    frame = read_text(tmp_path, "name,n\n#1,1\n'tis,2\ndogs',3\nNone,4\n")
    assert frame["name"].tolist() == ["#1", "'tis", "dogs'", "None"]


@pytest.mark.parametrize(
    ("text", "column", "hint", "answer", "expected"),
    [
        ('x,y\n"1,234",a\n', Column("number"), "--decimal", {"decimal": ","}, 1.234),
        ("x,y\n52.345,a\n", Column("integer"), "--decimal", {"decimal": "."}, 52.345),
        ("x;y\n1.234;a\n", Column("number"), "--decimal", {"decimal": ","}, 1234),
        (
            "x,y\n01/02/2024,a\n",
            Column("date"),
            "--date-format",
            {"date_format": "%d/%m/%Y"},
            pd.Timestamp("2024-02-01"),
        ),
        ("x,y\nNA,a\nEU,a\n", Column("text"), "--missing", {"missing": ("",)}, "NA"),
        ("x,y\n서울,a\n".encode("cp949"), Column(), "--encoding", {"encoding": "cp949"}, "서울"),
        (
            "x,y\nA1,a\n" + "".join(f"{code},a\n" for code in range(30)),
            Column(),
            "--text",
            {"text": ("x",)},
            "A1",
        ),
    ],
)
def test_the_ambiguous_gets_a_message_and_an_option(tmp_path, text, column, hint, answer, expected):
    with pytest.raises(InputError, match=hint):
        read_text(tmp_path, text, {"x": column})
    assert read_text(tmp_path, text, {"x": column}, **answer)["x"][0] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,z\n1,2\n", "no column 'y'"),
        ("1,secret\n3,4\n", "header row"),
        ("x,y,x\n1,2,3\n", "more than one column"),
        ("x,y\n1,2\nsecret\n3,4\n", "Row 2 .* fewer cells"),
        ("x,y\n1,2\n3,4,secret\n", "Row 2 .* more cells"),
        ("x,y\n" + "1,2\n" * 99 + "3,4,secret,6\n", "line 101"),
        ('x,y\n1,2\n3,"secret\n5,6\n', "quotes"),
        ('x,y\n1,2\n"secret,4\n5,6\n', "quotes"),
        ('x,y\n1,2\n3,4\n5,"secret', "row 4 .* quotes"),
        ("x,y\n1,2\nsecret,4\n", "'x', row 2 .* not a number"),
        ("name,x,y\nsecret,1,2\nTotal,1,2\n", "total"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_a_cell(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_text(tmp_path, text, {"x": Column("number"), "y": Column()})
    assert "secret" not in str(error.value)
