"""Connections, transactions and locks: all that differs between SQLite and PostgreSQL."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from whydrift.monitoring.record.errors import RecordError

CONNECT_SECONDS = 5
LOCK_SECONDS = 60

_SETTING = "WHYDRIFT_DATABASE_URL"
_EXAMPLE = "sqlite:///path/whydrift.db or postgresql://user:password@host/database"


class Database:
    """One database. Readers see one moment of it, and writers take turns."""

    def __init__(self, url: str) -> None:
        self._url = _parse(url)
        self._is_sqlite = self._url.get_backend_name() == "sqlite"
        self.engine = _sqlite(self._url) if self._is_sqlite else _postgresql(self._url)

    @property
    def name(self) -> str:
        """The address, without the credentials and options that may hold secrets."""
        url = self._url
        bare = sa.URL.create(url.get_backend_name(), None, None, url.host, url.port)
        return f"{bare}/{url.database or ''}"

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self._is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that no other writer overlaps, so what it reads stays true."""
        with self._connect() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_key("write"))))
            yield connection
            connection.commit()

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """Take a named lock if it is free. It blocks no writer, and dies with its process."""
        if not self._is_sqlite:
            with self._connect() as connection:
                attempt = sa.select(sa.func.pg_try_advisory_xact_lock(_lock_key(name)))
                yield bool(connection.scalar(attempt))
            return

        from filelock import FileLock, Timeout

        with ExitStack() as held:
            try:
                path = Path(str(self._url.database)).resolve()
                held.enter_context(FileLock(f"{path}.{name}.lock", blocking=False))
                taken = True
            except Timeout:
                taken = False
            yield taken

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # Later lines of a driver's message, and the chained error, can quote values.
            cause = str(error.orig).strip().partition("\n")[0]
            raise RecordError(
                f"The record's database at {self.name} cannot be used: {cause}. "
                f"Check that it is up, writable and not full, and that {_SETTING} is right."
            ) from None


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError):
        raise RecordError(f"{_SETTING} is not a database URL. Write {_EXAMPLE}.") from None
    if "@" in f"{url.host}" or (url.password and "@" in f"{url.database}"):
        raise RecordError(f"{_SETTING} has more than one '@'. In a password, write it as %40.")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise RecordError(
        f"The record needs a SQLite file or PostgreSQL. Set {_SETTING} to {_EXAMPLE}."
    )


def _sqlite(url: sa.URL) -> sa.Engine:
    folder = Path(str(url.database)).parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RecordError(
            f"The folder {folder} of the record's database cannot be made: {error.strerror}. "
            f"Set WHYDRIFT_HOME or {_SETTING} to a writable place."
        ) from None
    # The driver's own BEGIN comes too late for reads and never for DDL, so we send ours.
    arguments = {"timeout": LOCK_SECONDS, "isolation_level": None}
    return sa.create_engine(url, connect_args=arguments)


def _postgresql(url: sa.URL) -> sa.Engine:
    # Without these, a server that goes silent holds a command for a quarter of an hour.
    patience: dict[str, Any] = {
        "connect_timeout": CONNECT_SECONDS,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 20_000,
    }
    try:
        return sa.create_engine(
            url,
            connect_args={key: value for key, value in patience.items() if key not in url.query},
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            max_overflow=-1,
        )
    except ImportError:
        raise RecordError(
            "A record in PostgreSQL needs its driver. Run: pip install 'psycopg[binary]'"
        ) from None


def _lock_key(name: str) -> sa.ColumnElement[int]:
    digest = hashlib.sha256(f"whydrift:{name}".encode()).digest()
    return sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
