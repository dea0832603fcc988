"""Bring a database to this release's schema, or refuse one from a later release."""

import threading
from pathlib import Path

import sqlalchemy as sa

from whydrift.monitoring.record.database import Database
from whydrift.monitoring.record.errors import RecordError

# MLflow and Prefect both use Alembic's default table, and may share the database.
VERSION_TABLE = "whydrift_schema_version"
# Oldest first. They are listed so that an up-to-date database opens without Alembic.
REVISIONS = ("0001",)
MIGRATIONS = Path(__file__).with_name("migrations")

_alembic_globals = threading.Lock()


def upgrade(database: Database) -> None:
    """Migrate in one transaction, so that a race or a crash leaves all of it or none."""
    with database.read() as connection:
        if _is_current(connection, database):
            return

    from alembic import command
    from alembic.config import Config

    with _alembic_globals, database.write() as connection:
        if not _is_current(connection, database):
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, REVISIONS[-1])


def _is_current(connection: sa.Connection, database: Database) -> bool:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return False
    revision = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision not in REVISIONS:
        raise RecordError(
            f"The record at {database.name} has schema {revision}, and this whydrift knows "
            f"only up to {REVISIONS[-1]}. Nothing was changed. Upgrade whydrift."
        )
    return bool(revision == REVISIONS[-1])
