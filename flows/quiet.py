"""Keeps libraries off the terminal in the processes that Prefect and Dask start for us."""

from whydrift.monitoring.failures import debugging

_QUIET = {
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # its server still gets the logs
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PYTHONWARNINGS": "ignore",
}


def quiet_variables() -> dict[str, str]:
    return {} if debugging() else _QUIET
