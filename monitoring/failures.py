"""Errors in words that are safe to print, record and send."""

import os
import traceback

from whydrift.explainers.errors import WhydriftError

DEBUG_HINT = "Set WHYDRIFT_DEBUG=1 to see the details."


class UnavailableError(WhydriftError):
    """A server did not answer. Trying again later may help."""


def debugging() -> bool:
    return os.environ.get("WHYDRIFT_DEBUG", "").lower() in {"1", "true"}


def describe(error: BaseException) -> str:
    """Say what went wrong. A library's own text is withheld, since it can quote rows or secrets.

    Only with WHYDRIFT_DEBUG set is it printed, to standard error.
    """
    if debugging():
        traceback.print_exception(error)
    if isinstance(error, WhydriftError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return f"An unexpected {type(error).__name__} stopped the work. {DEBUG_HINT}"


def without_secrets(url: str) -> str:
    """A URL without its credentials and its query, where tokens also travel."""
    scheme, _, rest = url.partition("://")
    if rest and not rest.startswith("/"):  # a local path has no credentials, but may hold an "@"
        hidden, _, rest = rest.rpartition("@")
        # The "@" may be the query's own, and what follows it a token.
        url = f"{scheme}://{'...' if '?' in hidden else rest}"
    return url.partition("?")[0]
