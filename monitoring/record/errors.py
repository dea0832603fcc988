"""What can go wrong with the record."""

from whydrift.explainers.errors import WhydriftError


class RecordError(WhydriftError):
    """The record's database cannot be reached, read or written."""
