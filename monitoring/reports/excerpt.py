"""Rows of the record with their links, in the very form that was hashed."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from whydrift.monitoring.record import Head, Record, schema
from whydrift.monitoring.record.chain import ORIGIN, link

Excerpt = list[dict[str, Any]]


def model_excerpt(record: Record, model: str, head: Head) -> Excerpt:
    """Every entry up to ``head`` that bears on a model, and none about another."""
    verdicts = sa.select(schema.verdicts.c.entry).where(schema.verdicts.c.model == model)
    alerts = sa.select(schema.alerts.c.id).where(schema.alerts.c.model == model)

    def concerns(table: sa.Table) -> sa.ColumnElement[bool]:
        if "model" in table.c:
            return (table.c.model == model) | table.c.model.is_(None)
        return table.c.verdict.in_(verdicts) if "verdict" in table.c else table.c.alert.in_(alerts)

    wanted = {table: concerns(table) & (table.c.entry <= head.entry) for table in schema.CHAINED}
    return sorted(_linked(record, wanted), key=lambda item: item["entry"])


def altered(record: Record, entries: Collection[int]) -> list[int]:
    """Those of the entries that are gone, or no longer match their hash."""
    found = _linked(record, {table: table.c.entry.in_(entries) for table in schema.CHAINED})
    intact = {
        item["entry"]
        for item in found
        if link(item["previous"], item["table"], item["row"]) == item["hash"]
    }
    return sorted(set(entries) - intact)


def _linked(
    record: Record, wanted: Mapping[sa.Table, sa.ColumnElement[bool]]
) -> Iterator[dict[str, Any]]:
    own, before = schema.chain.alias(), schema.chain.alias()
    with record.ledger.database.read() as connection:
        for table, condition in wanted.items():
            query = (
                sa.select(before.c.hash, own.c.hash, *table.c)
                .select_from(table)
                .outerjoin(own, own.c.entry == table.c.entry)
                .outerjoin(before, before.c.entry == table.c.entry - 1)
                .where(condition)
            )
            for previous, hashed, *values in connection.execute(query).all():
                row = {
                    column.name: _as_hashed(column, value)
                    for column, value in zip(table.c, values, strict=True)
                    if value is not None
                }
                yield {
                    "entry": row["entry"],
                    "table": table.name,
                    "previous": previous or ORIGIN.hash,
                    "hash": hashed,
                    "row": row,
                }


def _as_hashed(column: sa.Column[Any], value: Any) -> Any:
    if isinstance(column.type, schema.UtcTime):
        return schema.time_text(value)
    return int(value) if isinstance(value, bool) else value
