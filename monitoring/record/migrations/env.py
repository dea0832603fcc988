"""Alembic's entry point: it runs inside the transaction that `upgrade` holds."""

from alembic import context

from whydrift.monitoring.record.upgrade import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
