"""Every way of changing every table must be found, and at the right entry."""

import hashlib
import json
import sqlite3
import uuid
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.record import PASSED, add, at_once, populate, subject, tamper
from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.policy import Rule
from whydrift.monitoring.record import Head, open_record, schema
from whydrift.monitoring.verification.links import Witness, verify_chain

TABLES = list(schema.metadata.tables.values())


@pytest.fixture
def first_wrong(record):
    """Run SQL on a populated record, return the entry that is blamed first, and roll back."""
    populate(record)
    tamper(record)
    witness = Witness(record.head(), "a report")

    def attempt(*statements, witnesses=()):
        with record.ledger.database.write() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
            for statement in statements:
                assert connection.execute(statement).rowcount != 0
            database = SimpleNamespace(read=lambda: nullcontext(connection))
            uncommitted = SimpleNamespace(ledger=SimpleNamespace(database=database))
            _, problems = verify_chain(uncommitted, witnesses)
            connection.rollback()
        return problems[0].entry if problems else None

    assert attempt(witnesses=[witness]) is None
    return attempt


def rows_of(record, table):
    with record.ledger.database.read() as connection:
        rows = connection.execute(table.select().order_by(table.c.entry)).mappings().all()
    assert len(rows) >= 2
    return rows


def another(column, value):
    if isinstance(column.type, schema.UtcTime):
        return value.replace(microsecond=value.microsecond ^ 1)
    if isinstance(column.type, sa.Boolean):
        return not value
    if isinstance(column.type, sa.Text):
        return "" if value is None else value + " "
    return 0 if value is None else value + (1e-15 if isinstance(value, float) else 1)


def test_an_edit_of_any_column_is_found(record, first_wrong):
    for table in TABLES:
        row = rows_of(record, table)[0]
        edit = table.update().where(table.c.entry == row["entry"])
        for column in list(table.c)[1:]:
            changed = edit.values({column: another(column, row[column.name])})
            assert first_wrong(changed) == row["entry"], column
            if column.nullable and row[column.name] is not None:
                assert first_wrong(edit.values({column: None})) == row["entry"], column


def test_a_deleted_row_is_found_with_or_without_its_link(record, first_wrong):
    for table in TABLES:
        entry = rows_of(record, table)[0]["entry"]
        assert first_wrong(table.delete().where(table.c.entry == entry)) == entry, table
        if table is not schema.chain:
            both = [each.delete().where(each.c.entry == entry) for each in (table, schema.chain)]
            assert first_wrong(*both) == entry, table


def test_an_inserted_row_is_found_wherever_it_goes(record, first_wrong):
    end = record.head().entry
    for table in TABLES:
        rows = rows_of(record, table)
        copy = {**rows[0], **({"identity": "forged"} if table is schema.verdicts else {})}
        taken = {row["entry"] for row in rows}
        for entry in {-1, 0, 1, 2, end + 1} - taken:
            assert first_wrong(table.insert().values({**copy, "entry": entry})) == entry, table


def test_reordered_rows_are_found(record, first_wrong):
    for table in TABLES:
        a, b = (row["entry"] for row in rows_of(record, table)[:2])
        for tables in ({table}, {table, schema.chain}):
            swap = [
                each.update().where(each.c.entry == old).values(entry=new)
                for each in tables
                for old, new in ((a, -1), (b, a), (-1, b))
            ]
            assert first_wrong(*swap) == a, table


def test_a_cut_tail_is_found_only_with_a_head_kept_elsewhere(record, first_wrong):
    witnesses = [Witness(record.head(), "a report")]
    for entry in range(1, record.head().entry + 1):
        reaching = [table for table in TABLES if rows_of(record, table)[-1]["entry"] >= entry]
        cut = [table.delete().where(table.c.entry >= entry) for table in reaching]
        assert first_wrong(*cut) is None
        assert first_wrong(*cut, witnesses=witnesses) == entry


def test_a_chain_written_anew_is_found_by_a_head_kept_elsewhere(record):
    honest = [add(record, PASSED, subject(version)).head for version in (2, 3, 4)]
    tamper(record, *(f"DELETE FROM whydrift_{t} WHERE entry > 1" for t in ("verdicts", "chain")))
    for version in (3, 4):
        add(record, PASSED, subject(version, snapshot="easier"))
    assert verify_chain(record)[1] == []
    problems = verify_chain(record, [Witness(head, "a report") for head in honest])[1]
    assert [problem.entry for problem in problems] == [2, 3]


def test_a_dropped_table_or_column_is_found(record):
    populate(record)
    pin = rows_of(record, schema.baselines)[0]["entry"]
    tamper(record, "DROP TABLE whydrift_baselines")
    assert verify_chain(record)[1][0].entry == pin
    tamper(record, "ALTER TABLE whydrift_snapshots DROP COLUMN source")
    assert verify_chain(record)[1][0].entry == 1


def test_values_of_the_wrong_type_are_found_and_crash_nothing(tmp_path):
    with open_record(f"sqlite:///{tmp_path}/r.db") as record:
        populate(record)
        for entry, edit in [
            (2, "thresholds SET removed = 'no', fail = 'x'"),
            (1, "snapshots SET recorded_at = 'soon', source = x'ff00'"),
        ]:
            tamper(record, f"UPDATE whydrift_{edit}")
            assert verify_chain(record)[1][0].entry == entry


def test_the_documented_recipe_gives_the_same_head(tmp_path):
    with open_record(f"sqlite:///{tmp_path}/r.db") as record:
        populate(record)
        head = record.head()
    previous = "0" * 64
    with closing(sqlite3.connect(tmp_path / "r.db")) as database:
        database.row_factory = sqlite3.Row
        for entry, table, _ in database.execute("SELECT * FROM whydrift_chain ORDER BY entry"):
            row = database.execute(f"SELECT * FROM {table} WHERE entry = ?", [entry]).fetchone()
            values = {name: value for name, value in dict(row).items() if value is not None}
            text = json.dumps([previous, table, values], sort_keys=True, separators=(",", ":"))
            previous = hashlib.sha256(text.encode()).hexdigest()
    assert previous == head.hash


def test_concurrent_writers_make_one_chain(record, url):
    def write_and_verify(mine):
        for version in range(5):
            mine.decisions.approve("loans", version, f"fine, says {uuid.uuid4()}")
        return verify_chain(mine)[1]

    assert at_once(url, write_and_verify) == [[]] * 8
    assert verify_chain(record) == (record.head(), [])
    assert record.head().entry == 40


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.characters(exclude_categories=())), st.floats(allow_nan=False, allow_infinity=False)
)
def test_any_text_and_number_verify_after_the_round_trip(record, text, number):
    record.thresholds.set(Rule("minimum_score", fail=number), reason=f"\0\ud800{text}")
    assert record.thresholds.current()[0].fail == number
    assert verify_chain(record)[1] == []


def test_a_head_survives_being_copied_from_a_page():
    head = Head(12, "ab" * 32)
    assert Head.parse(f" 12:{'AB' * 16}\n{'ab' * 16} ") == Head.parse(str(head)) == head
    with pytest.raises(InputError, match="Copy it whole"):
        Head.parse(str(head)[:-1])
