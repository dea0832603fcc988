"""The hash chain, and the only way to write to the record.

Every row of every table has an entry number. The chain table holds, for each number, a
SHA-256 over the hash before it and all the columns of that row.
"""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from whydrift.explainers.errors import InputError
from whydrift.monitoring.record import schema
from whydrift.monitoring.record.database import Database

# The tags under which an MLflow run keeps the head after its verdict, and names the record.
HEAD_TAG = "whydrift.record_head"
ORIGIN_TAG = "whydrift.record_origin"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Head:
    """A point of the chain. A copy kept elsewhere vouches for every entry up to it."""

    entry: int
    hash: str

    def __str__(self) -> str:
        return f"{self.entry}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> "Head":
        match = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", "".join(text.split()).lower())
        if not match:
            raise InputError(
                f"{text!r} is not a head of the record. Copy it whole from a report: "
                "an entry number, a colon and 64 hexadecimal digits."
            )
        return cls(int(match[1]), match[2])


ORIGIN = Head(0, "0" * 64)


def _encode_other(value: object) -> str:
    # Anything but a time was put there by hand, and must give a wrong hash and no crash.
    return schema.time_text(value) if isinstance(value, datetime) else repr(value)


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_encode_other).encode


def link(previous: str, table: str, row: Mapping[str, object]) -> str:
    """Hash a row. Nulls are left out, so that a column added later keeps old hashes."""
    values = {column: value for column, value in row.items() if value is not None}
    return hashlib.sha256(_canonical([previous, table, values]).encode()).hexdigest()


def read_head(connection: sa.Connection) -> Head:
    newest = sa.select(schema.chain).order_by(schema.chain.c.entry.desc()).limit(1)
    row = connection.execute(newest).first()
    return Head(row.entry, row.hash) if row else ORIGIN


class Writer:
    """Appends rows within one transaction, all under one actor and time."""

    def __init__(self, connection: sa.Connection, actor: str) -> None:
        self.connection = connection
        self.head = read_head(connection)
        self.now = datetime.now(UTC)
        self.actor = actor

    def append(self, table: sa.Table, **values: Any) -> int:
        """Add a row and its link, and return its entry number."""
        entry = self.head.entry + 1
        values |= {"entry": entry, "recorded_at": self.now, "actor": self.actor}
        row = {name: _as_stored(table.c[name], value) for name, value in values.items()}
        self.head = Head(entry, link(self.head.hash, table.name, row))
        self.connection.execute(table.insert(), row)
        self.connection.execute(
            schema.chain.insert(),
            {"entry": entry, "table_name": table.name, "hash": self.head.hash},
        )
        return entry

    def add(self, table: sa.Table, **values: Any) -> dict[str, Any]:
        """Append a row, and return it as every later reader will see it."""
        entry = self.append(table, **values)
        return self.rows(sa.select(table).where(table.c.entry == entry))[0]

    def rows(self, query: sa.Select[Any]) -> list[dict[str, Any]]:
        return schema.fetch(self.connection, query)


def _as_stored(column: sa.Column[Any], value: Any) -> Any:
    """The value as both databases will give it back, which is what must be hashed."""
    if value is None or isinstance(value, datetime):
        return value
    if isinstance(column.type, sa.Integer | sa.Boolean):
        return int(value)
    if isinstance(column.type, sa.Double):
        # SQLite keeps neither NaN nor the sign of zero.
        return None if math.isnan(value) else float(value) + 0.0
    if column.info.get("json"):
        return json.dumps(value, allow_nan=False, separators=(",", ":"))
    return _UNSTORABLE.sub("\ufffd", str(value))


@dataclass(frozen=True)
class Ledger:
    """A database, and the actor in whose name this process writes to it."""

    database: Database
    actor: str

    @contextmanager
    def write(self) -> Iterator[Writer]:
        with self.database.write() as connection:
            yield Writer(connection, self.actor)

    def rows(self, query: sa.Select[Any]) -> list[dict[str, Any]]:
        with self.database.read() as connection:
            return schema.fetch(connection, query)


def stated(text: str, what: str) -> str:
    """Text that the record must not hold blank, such as a reason."""
    if not text.strip():
        raise InputError(f"The {what} is blank. Give one: it is kept in the record for audits.")
    return text.strip()
