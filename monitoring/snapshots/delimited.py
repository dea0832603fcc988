"""CSV and its relatives, split into cells by DuckDB."""

import re
import tempfile
from pathlib import Path
from typing import IO, Any

import duckdb

from whydrift.explainers.errors import InputError
from whydrift.monitoring.snapshots import limits
from whydrift.monitoring.snapshots.grids import EMPTY, TITLE_ROWS, Cells, below_header, find_header

_CHUNK = 2**23
# DuckDB silently drops all that follows a quote which never closes. This last row shows it.
_END = "\x01end"
# A sniffed comment or quote character would swallow rows that start with # or hold an apostrophe.
_DIALECT = """header = false, comment = '', quote = '"', escape = '"', hive_partitioning = false"""
_SNIFF = f"SELECT Delimiter FROM sniff_csv($path, {_DIALECT}, ignore_errors = true)"
# No cell reads as NULL, so a NULL marks a row that ended early.
_READ = f"""FROM read_csv($path, {_DIALECT}, auto_detect = false, delim = $separator,
    columns = $columns, nullstr = $never, null_padding = true, parallel = false)"""


def read_delimited(text: IO[str], keys: set[str]) -> Cells:
    with tempfile.TemporaryDirectory(prefix="whydrift-") as folder, _engine(folder) as engine:
        # DuckDB gets plain UTF-8 under a plain name: it would take brackets in a path for a glob.
        path = Path(folder, "table.csv")
        head = text.read(_CHUNK)
        path.write_bytes(head.encode())
        separator, width = _layout(engine, path, head, keys)
        _copy_rest(text, path, head.count("\n"), width)
        given = {
            "path": str(path),
            "separator": separator,
            "columns": {f"c{position}": "VARCHAR" for position in range(width + 1)},
            "never": "\x01\x02",
        }
        grid = engine.sql(_READ, params=given).to_arrow_table().to_pandas()
    if grid.empty or grid.iloc[-1, 0] != _END:
        raise InputError(
            f"A cell near row {max(len(grid), 1):,} of the file opens quotes that never close. "
            "Mend them, or export the table again if the file was cut short."
        )
    return Cells(below_header(grid.iloc[:-1], keys), typed=False, separator=separator)


def _engine(folder: str) -> duckdb.DuckDBPyConnection:
    offline: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": folder,
    }
    return duckdb.connect(config=offline).execute("SET enable_progress_bar = false")


def _copy_rest(text: IO[str], path: Path, lines: int, width: int) -> None:
    """Counting lines on the way refuses a table that is too large before any of it is parsed."""
    with path.open("ab") as copy:
        while True:
            limits.check_bytes(copy.tell(), limits.MAX_BYTES)
            limits.check_shape(lines - TITLE_ROWS, width)
            if not (chunk := text.read(_CHUNK)):
                break
            copy.write(chunk.encode())
            lines += chunk.count("\n")
        copy.write(f"\n{_END}\n".encode())


def _layout(engine: Any, path: Path, head: str, keys: set[str]) -> tuple[str, int]:
    """The separator under which a row names the wanted columns, and the widest first row.

    DuckDB's sniffer decides only where no name is known: decimal commas can mislead it.
    """
    lines = head.split("\n", TITLE_ROWS)[:TITLE_ROWS]
    if not "".join(lines).strip():
        raise InputError(EMPTY)

    def names_under(mark: str) -> int:
        rows = (line.replace('"', "").split(mark, limits.MAX_COLUMNS) for line in lines)
        return find_header(rows, keys)[1][0]

    named = {mark: names_under(mark) for mark in ",;\t|"}
    separator = max(named, key=named.__getitem__)
    if not named[separator]:
        limits.check_shape(0, max(lines[0].count(mark) for mark in named))
        [(separator,)] = engine.execute(_SNIFF, {"path": str(path)}).fetchall()
    unquoted = re.sub('"[^"]*"', "", "\n".join(lines))
    return separator, 1 + max(line.count(separator) for line in unquoted.split("\n"))
