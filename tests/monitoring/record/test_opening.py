import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support.postgres import PASSWORD, USER, free_port
from tests.support.record import PASSED, add, count, failed, populate, tamper
from whydrift.monitoring.record import RecordError, database, open_record, schema, upgrade
from whydrift.monitoring.verification.links import verify_chain

# Dies without warning just before the SQL statement that starts as argv[2] does.
CRASH = """
import os, signal, sys
import sqlalchemy as sa
from tests.support.record import add, failed, open_record

@sa.event.listens_for(sa.Engine, "before_cursor_execute")
def crash(connection, cursor, statement, *_):
    if statement.strip().startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

add(open_record(sys.argv[1]), failed())
"""
# Waits for a line, so that all racers meet an empty database at the same moment.
RACE = """
import sys
import alembic.command
from tests.support.record import add, failed, open_record

print(flush=True)
input()
record = open_record(sys.argv[1])
record.decisions.pin("loans", 1, "first")
add(record, failed())
"""


def python(request, code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=request.config.rootpath)


def test_the_migrations_build_the_schema_that_the_code_uses(record):
    revisions = ScriptDirectory(upgrade.MIGRATIONS).walk_revisions()
    assert [script.revision for script in revisions][::-1] == list(upgrade.REVISIONS)
    with record.ledger.database.read() as connection:
        options = {"version_table": upgrade.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
        assert all(
            name.startswith("whydrift_") for name in sa.inspect(connection).get_table_names()
        )


def test_another_tools_alembic_table_is_left_alone(url):
    other = database.Database(url)
    with other.write() as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num text)")
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES ('theirs')")
    open_record(url).close()
    with other.read() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [("theirs",)]
    other.engine.dispose()


def test_first_starts_at_once_record_everything_once(url, request):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [sys.executable, "-c", RACE, url]
    with ExitStack() as running:
        racers = [
            running.enter_context(subprocess.Popen(command, cwd=request.config.rootpath, **pipes))
            for _ in range(8)
        ]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.write(b"go\n")
    assert [racer.returncode for racer in racers] == [0] * 8
    with open_record(url) as record:
        assert [count(record, table) for table in ("baselines", "verdicts", "alerts")] == [1, 1, 1]
        assert verify_chain(record)[1] == []


@pytest.mark.parametrize("moment", ["CREATE TABLE whydrift_waivers", "INSERT INTO whydrift_alerts"])
def test_a_kill_leaves_all_of_a_transaction_or_none(url, request, moment):
    assert python(request, CRASH, url, moment).returncode == -signal.SIGKILL
    with open_record(url) as record:
        assert count(record, "verdicts") == 0
        assert add(record, PASSED).is_new
        assert verify_chain(record) == (record.head(), [])


def test_an_up_to_date_record_opens_without_alembic_or_numpy(tmp_path, request):
    open_record(f"sqlite:///{tmp_path}/r.db").close()
    code = (
        "import sys; from whydrift.monitoring.record import open_record; open_record(sys.argv[1]);"
        "assert not {'alembic', 'numpy'} & set(sys.modules)"
    )
    assert python(request, code, f"sqlite:///{tmp_path}/r.db").returncode == 0


def test_a_newer_schema_is_refused_untouched(record, url, tmp_path):
    tamper(record, f"UPDATE {upgrade.VERSION_TABLE} SET version_num = '9999'")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2):
        with pytest.raises(RecordError, match=r"schema 9999.*Upgrade whydrift"):
            open_record(url)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_rows_cannot_be_updated_or_deleted(record):
    populate(record)
    for table in schema.metadata.tables.values():
        for statement in (table.update().values(entry=table.c.entry + 1000), table.delete()):
            writing = record.ledger.database.write()
            with pytest.raises(RecordError, match="append-only"), writing as connection:
                connection.execute(statement)


def test_a_server_that_is_down_or_silent_is_named_without_its_password(monkeypatch):
    monkeypatch.setattr(database, "CONNECT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            with pytest.raises(
                RecordError, match=f"database at postgresql://127.0.0.1:{port}/x"
            ) as e:
                open_record(f"postgresql://me:hunter2@127.0.0.1:{port}/x?sslpassword=hunter2")
            assert "hunter2" not in str(e.value)
            assert e.value.__suppress_context__


def test_a_role_that_may_only_select_and_insert_can_check_but_not_approve(postgres):
    url = postgres.new_database()
    with open_record(url) as owner, owner.ledger.database.write() as connection:
        connection.exec_driver_sql(
            f"CREATE ROLE checker LOGIN PASSWORD '{PASSWORD}';"
            "GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO checker;"
            "REVOKE INSERT ON whydrift_approvals FROM checker"
        )
    with open_record(url.replace(f"//{USER}:", "//checker:")) as record:
        assert add(record, failed()).alert
        with pytest.raises(RecordError, match="permission denied"):
            record.decisions.approve("loans", 2, "mine")
        assert verify_chain(record)[1] == []


def test_a_wrong_password_says_so(postgres):
    with pytest.raises(RecordError, match="authentication failed") as error:
        open_record(postgres.url("postgres").replace(PASSWORD, "hunter2"))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("hunter2", "not a database URL"),
        ("postgresql://me:hunter2/x", "not a database URL"),
        ("postgresql://me:a@hunter2@127.0.0.1/x", "%40"),
        ("mysql://me:hunter2@127.0.0.1/x", "SQLite file or PostgreSQL"),
        ("sqlite://", "SQLite file or PostgreSQL"),
    ],
)
def test_a_bad_url_is_not_quoted(text, remedy):
    with pytest.raises(RecordError, match=remedy) as error:
        open_record(text)
    assert "hunter2" not in str(error.value)


def test_a_file_that_is_no_database_is_kept(tmp_path):
    (tmp_path / "notes.db").write_text("my notes\n" * 100)
    with pytest.raises(RecordError, match="not a database"):
        open_record(f"sqlite:///{tmp_path}/notes.db")
    assert (tmp_path / "notes.db").read_text() == "my notes\n" * 100
