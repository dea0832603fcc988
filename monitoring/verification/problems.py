"""What a verification finds."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Problem:
    """Something wrong at one entry of the record. Problems sort by entry."""

    entry: int
    table: str
    message: str

    def __str__(self) -> str:
        return f"entry {self.entry}{f' ({self.table})' if self.table else ''}: {self.message}"
