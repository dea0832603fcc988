"""The tables. Users query them, so what they would filter by is a plain column."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ", "microseconds")


class UtcTime(sa.TypeDecorator[datetime]):
    """A time with its zone. SQLite has no such type, so it gets ISO 8601 text that sorts."""

    impl = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> Any:
        return time_text(value) if value and dialect.name == "sqlite" else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> datetime | None:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        return moment.astimezone(UTC) if moment else None


@dataclass(frozen=True)
class Entry:
    """What every row has: its place in the chain, when it was written, and by whom."""

    entry: int
    recorded_at: datetime
    actor: str


def fetch(connection: sa.Connection, query: sa.Select[Any]) -> list[dict[str, Any]]:
    """The rows of a query, with their JSON columns decoded."""
    rows = [dict(row) for row in connection.execute(query).mappings()]
    for column in query.selected_columns:
        if isinstance(column, sa.Column) and column.info.get("json"):
            for row in rows:
                row[column.name] = json.loads(row[column.name] or "null")
    return rows


def matching(table: sa.Table, **values: object) -> sa.ColumnElement[bool]:
    """Rows with these values, where None matches NULL."""
    return sa.and_(sa.true(), *(table.c[name] == value for name, value in values.items()))


def narrowed(table: sa.Table, **values: object) -> sa.ColumnElement[bool]:
    """Rows with these values, where None matches anything."""
    return matching(table, **{name: value for name, value in values.items() if value is not None})


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _json(*names: str) -> list[sa.Column[Any]]:
    # As text, because PostgreSQL's JSON types refuse or respell some of what was hashed.
    return [sa.Column(name, sa.Text, info={"json": True}) for name in names]


def _key() -> sa.Column[int]:
    kind = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    return sa.Column("entry", kind, primary_key=True, autoincrement=False)


def _table(name: str, *groups: list[sa.Column[Any]], index: tuple[str, ...]) -> sa.Table:
    return sa.Table(
        f"whydrift_{name}",
        metadata,
        _key(),
        *_required(UtcTime, "recorded_at"),
        *_required(sa.Text, "actor"),
        *(column for group in groups for column in group),
        sa.Index(f"whydrift_{name}_lookup", *index),
    )


chain = sa.Table("whydrift_chain", metadata, _key(), *_required(sa.Text, "table_name", "hash"))

thresholds = _table(
    "thresholds",
    _optional(sa.Text, "model", "feature"),
    _required(sa.Text, "check_name"),
    _optional(sa.Double, "warn", "fail"),
    _json("options"),
    _required(sa.Boolean, "removed"),
    _required(sa.Text, "reason"),
    index=("model",),
)
snapshots = _table(
    "snapshots",
    _required(sa.Text, "model", "snapshot", "source", "target"),
    _required(sa.BigInteger, "row_count"),
    _required(sa.Text, "independence"),
    _optional(sa.BigInteger, "overlap_rows"),
    _json("accepted_changes", "details"),
    index=("model",),
)
calibrations = _table(
    "calibrations",
    _required(sa.Text, "model", "snapshot", "basis", "digest", "reason"),
    _json("versions", "calibration"),
    index=("model",),
)
baselines = _table(
    "baselines",
    _required(sa.Text, "model"),
    _required(sa.BigInteger, "version"),
    _required(sa.Text, "reason"),
    index=("model",),
)
verdicts = _table(
    "verdicts",
    _required(sa.Text, "identity", "kind", "model"),
    _optional(sa.BigInteger, "version", "baseline_version"),
    _required(sa.Text, "status"),
    _optional(sa.Text, "cause", "check_name", "feature", "message"),
    _optional(sa.Text, "artifact_hash", "baseline_artifact_hash", "snapshot", "window_hash"),
    _required(sa.Text, "settings_hash", "policy_hash"),
    _required(sa.BigInteger, "method_version"),
    _optional(sa.Text, "run_id"),
    _json("settings", "policy", "evidence", "verdict"),
    index=("model", "version"),
)
_SETTLED = verdicts.c.status != "error"
sa.Index(
    "whydrift_verdicts_once",
    verdicts.c.identity,
    unique=True,
    sqlite_where=_SETTLED,
    postgresql_where=_SETTLED,
)
findings = _table(
    "findings",
    _required(sa.BigInteger, "verdict", "position"),
    _required(sa.Text, "status", "cause", "check_name"),
    _optional(sa.Text, "feature", "segment"),
    _optional(sa.Double, "value", "threshold", "share"),
    _required(sa.Text, "message"),
    index=("verdict",),
)
repeats = _table("repeats", _required(sa.BigInteger, "verdict"), index=("verdict",))
approvals = _table(
    "approvals",
    _required(sa.Text, "model"),
    _required(sa.BigInteger, "version"),
    _optional(sa.Text, "artifact_hash"),
    _optional(sa.BigInteger, "verdict"),
    _optional(sa.Text, "verdict_status"),
    _required(sa.Boolean, "override"),
    _required(sa.Text, "reason"),
    index=("model",),
)
waivers = _table(
    "waivers",
    _required(sa.Text, "model"),
    _optional(sa.BigInteger, "version"),
    _required(sa.Text, "check_name"),
    _optional(sa.Text, "feature"),
    _required(sa.Text, "owner"),
    _required(UtcTime, "expires_at"),
    _required(sa.Text, "reason"),
    index=("model",),
)
alerts = _table(
    "alerts",
    _required(sa.Text, "id", "kind", "model"),
    _optional(sa.BigInteger, "version"),
    _required(sa.BigInteger, "verdict"),
    _required(sa.Text, "cause", "check_name"),
    _optional(sa.Text, "feature"),
    _required(sa.Text, "message", "next_step"),
    _optional(sa.Text, "run_id", "run_url"),
    index=("model", "version"),
)
acknowledgements = _table(
    "acknowledgements",
    _required(sa.Text, "alert"),
    _optional(sa.Text, "reason"),
    index=("alert",),
)
deliveries = _table(
    "deliveries",
    _required(sa.Text, "alert", "receiver", "outcome"),
    _optional(sa.Text, "detail"),
    index=("alert", "receiver"),
)

CHAINED = tuple(table for table in metadata.tables.values() if table is not chain)
