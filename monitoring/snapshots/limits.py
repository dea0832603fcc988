"""The largest table that whydrift takes. Anything larger is refused before it fills the memory."""

from whydrift.explainers.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_BYTES = 2 * 2**30  # of a file, and of text once it is decompressed
MAX_WORKBOOK_BYTES = 2**29  # unpacked
MAX_WORKBOOK_CELLS = 10_000_000  # each becomes a Python object
MAX_CLASSES = 200
MAX_LEVELS = 100_000


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave out those that the model does not use."
        )
    if rows > (limit := min(MAX_ROWS, MAX_CELLS // max(columns, 1))):
        raise InputError(
            f"The table has more than {limit:,} rows, the limit for {columns:,} columns. "
            "Use a random sample: tens of thousands of rows are plenty."
        )


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"The table holds more than {limit / 2**20:,.0f} MiB, the limit for its format. "
            "Use a random sample of the rows, or fewer columns."
        )
