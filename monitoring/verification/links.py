"""Walking the hash chain, in one pass and in constant memory."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from whydrift.monitoring.record import Head, Record, schema
from whydrift.monitoring.record.chain import ORIGIN, link
from whydrift.monitoring.verification.problems import Problem

_Row = tuple[int, str, dict[str, Any]]


@dataclass(frozen=True)
class Witness:
    """A head that was kept outside the database, and where."""

    head: Head
    keeper: str


def verify_chain(record: Record, witnesses: Iterable[Witness] = ()) -> tuple[Head, list[Problem]]:
    """The chain's head, and everything wrong with the chain in the order of its entries."""
    expected: dict[int, list[Witness]] = defaultdict(list)
    for witness in witnesses:
        expected[witness.head.entry].append(witness)
    head, vouched = ORIGIN, 0
    problems: list[Problem] = []
    with record.ledger.database.read() as connection:
        for entry, group in groupby(_all_rows(connection), key=itemgetter(0)):
            rows = [(table, row) for _, table, row in group]
            if rows[0][0] != schema.chain.name:
                problems += _strays(entry, rows)
                continue
            problems += _check_link(head, entry, rows[0][1], rows[1:])
            head = Head(entry, rows[0][1].get("hash") or "")
            for witness in expected.pop(entry, ()):
                if witness.head == head:
                    vouched = entry
                else:
                    problems.append(_rewritten(witness, vouched))
    if beyond := [
        witness for entry in expected if entry > head.entry for witness in expected[entry]
    ]:
        last = max(beyond, key=lambda witness: witness.head.entry)
        message = f"the record ends here, but {last.keeper} saw it reach entry {last.head.entry}"
        problems.append(Problem(head.entry + 1, "", message))
    return head, sorted(problems)


def _all_rows(connection: sa.Connection) -> Iterator[_Row]:
    """Every row by entry, each link of the chain ahead of the rows with its number."""
    present = sa.inspect(connection).has_table
    tables = [table for table in (schema.chain, *schema.CHAINED) if present(table.name)]
    return heapq.merge(*(_raw_rows(connection, table) for table in tables), key=itemgetter(0))


def _raw_rows(connection: sa.Connection, table: sa.Table) -> Iterator[_Row]:
    # Untyped and with every column there is: no conversion may hide an edit, or choke on it.
    query = sa.text(f"SELECT * FROM {table.name} ORDER BY entry")
    flags = [column.name for column in table.c if isinstance(column.type, sa.Boolean)]
    with connection.execute(query, execution_options={"yield_per": 250}) as result:
        names = list(result.keys())
        for values in result:
            row = dict(zip(names, values, strict=True))
            for name in flags:
                if isinstance(row.get(name), bool):
                    row[name] = int(row[name])
            yield row["entry"], table.name, row


def _check_link(
    before: Head, entry: int, chained: dict[str, Any], rows: list[tuple[str, dict[str, Any]]]
) -> list[Problem]:
    table = str(chained.get("table_name"))
    own = next((pair for pair in rows if pair[0] == table), None)
    problems = _strays(entry, [pair for pair in rows if pair is not own])
    if entry <= before.entry:
        problems.append(Problem(entry, schema.chain.name, "this link was inserted"))
    elif entry > before.entry + 1:
        message = f"the chain has no links from here until entry {entry}"
        problems.append(Problem(before.entry + 1, schema.chain.name, message))
    elif own is None:
        problems.append(Problem(entry, table, "the row was deleted or moved"))
    elif link(before.hash, *own) != chained.get("hash"):
        problems.append(Problem(entry, table, "the row, or its link, was edited or moved"))
    return problems


def _strays(entry: int, rows: list[tuple[str, dict[str, Any]]]) -> list[Problem]:
    message = "the chain has no link to this row: it was inserted, or its link was removed"
    return [Problem(entry, table, message) for table, _ in rows]


def _rewritten(witness: Witness, vouched: int) -> Problem:
    return Problem(
        witness.head.entry,
        "",
        f"{witness.keeper} holds another hash, so the record was rewritten between entry "
        f"{vouched + 1} and this one",
    )
