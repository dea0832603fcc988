"""Alembic migrations of the record. `upgrade` runs them when a record is opened."""
