"""Reaching MLflow: a safe first start, a short wait for a dead server, and errors in our words."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import mlflow
from mlflow.exceptions import MlflowException

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.config import Config, sqlite_url
from whydrift.monitoring.environment import environment
from whydrift.monitoring.failures import DEBUG_HINT, UnavailableError, without_secrets

T = TypeVar("T")

FIRST_ANSWER_SECONDS = 12.0
ANSWER_SECONDS = 30
# A server that proxies artifacts copies a whole file before it answers.
TRANSFER_SECONDS = 300
_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
# MLflow's own defaults keep trying a dead server for over four minutes.
_CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_SQL_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")
_GLOBAL_URIS = threading.RLock()


class RegistryError(WhydriftError):
    """MLflow answered, but refused or lacks what was asked for."""


class NotFoundError(RegistryError):
    """MLflow has no such model, version, alias or run."""


class Connection:
    """The MLflow that a `Config` names, opened on first use."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.address = without_secrets(config.mlflow_uri)

    @contextmanager
    def client(self, seconds: int = ANSWER_SECONDS) -> Iterator[Any]:
        """An ``MlflowClient``, whose errors leave this block as whydrift's."""
        defaults = _CLIENT_DEFAULTS | {_TIMEOUT: str(seconds)}
        try:
            with self.as_default(), environment(_unless_set(defaults)):
                yield self._client
        except MlflowException as error:
            raise self._translate(error) from error

    @contextmanager
    def as_default(self) -> Iterator[None]:
        """Point MLflow's global settings here: it resolves model and artifact URIs by them."""
        ours = {
            "MLFLOW_TRACKING_URI": self.config.mlflow_uri,
            "MLFLOW_REGISTRY_URI": self.config.mlflow_registry_uri,
        }
        with _GLOBAL_URIS, environment(ours):
            yield

    def artifact_location(self) -> str | None:
        """Where a new experiment keeps its files. Without a server, MLflow would use the cwd."""
        uri = self.config.mlflow_uri
        if not uri.startswith(_SQL_SCHEMES):
            return None
        from sqlalchemy import make_url

        database = make_url(uri).database if uri.startswith("sqlite") else None
        folder = Path(database).resolve().parent if database else self.config.home
        return (folder / "mlruns" / "whydrift").as_uri()

    def hint(self) -> str:
        """Where to look, for someone whose models are not where whydrift looked."""
        if self.config.tracking_uri:
            return "Check the name, and MLFLOW_TRACKING_URI."
        if (default_store := Path("mlflow.db").resolve()).is_file():
            return (
                "This folder has an mlflow.db, where MLflow registers models by default. To use "
                f"it, set MLFLOW_TRACKING_URI={sqlite_url(default_store)}"
            )
        return "Set MLFLOW_TRACKING_URI to the server or database that holds your models."

    def not_mlflow(self) -> UnavailableError:
        return UnavailableError(
            f"The server at {self.address} answers, but not as MLflow does. Check the path in "
            "MLFLOW_TRACKING_URI, and any proxy or sign-in page in front of MLflow."
        )

    @cached_property
    def _client(self) -> Any:
        tracking, registry = self.config.mlflow_uri, self.config.mlflow_registry_uri
        for uri in dict.fromkeys([tracking, registry]):
            if uri.startswith(_SQL_SCHEMES):
                self._prepare_database(uri)
        client = mlflow.MlflowClient(tracking, registry)
        if tracking.startswith("http"):
            self._await(lambda: client.search_experiments(max_results=1))
        if registry != tracking and registry.startswith("http"):
            self._await(lambda: client.search_registered_models(max_results=1))
        return client

    def _prepare_database(self, uri: str) -> None:
        import sqlalchemy
        from mlflow.store.db.utils import _all_tables_exist

        try:
            engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
            if engine.name == "sqlite" and engine.url.database:
                create_database(Path(engine.url.database))
            tables = self._await(lambda: sqlalchemy.inspect(engine).get_table_names())
        except ModuleNotFoundError as error:
            raise RegistryError(
                f"MLflow's database at {self.address} needs the driver {error.name}. Install it."
            ) from error
        except sqlalchemy.exc.SQLAlchemyError as error:
            raise self._unavailable() from error
        # MLflow would migrate it unasked, which locks out the team's older clients.
        if "experiments" in tables and not _all_tables_exist(engine):
            raise self._other_schema()

    def _await(self, call: Callable[[], T]) -> T:
        """Make a first call, giving up on a server that accepts it and stays silent."""
        answer: Future[T] = Future()

        def ask() -> None:
            try:
                answer.set_result(call())
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(FIRST_ANSWER_SECONDS)
        except TimeoutError:
            raise self._unavailable() from None

    def _unavailable(self) -> UnavailableError:
        return UnavailableError(
            f"MLflow at {self.address} does not answer. Check that it is up, and that "
            "MLFLOW_TRACKING_URI is right."
        )

    def _other_schema(self) -> RegistryError:
        return RegistryError(
            f"MLflow's database at {self.address} was made by another release than the installed "
            f"{mlflow.__version__}. Install that release, or back the database up and run "
            "`mlflow db upgrade`."
        )

    def _translate(self, error: Any) -> WhydriftError:
        code, message = error.error_code, str(error.message)
        if code == "RESOURCE_DOES_NOT_EXIST":
            return NotFoundError(f"MLflow at {self.address} no longer has what was asked for.")
        if code in {"UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED", "PERMISSION_DENIED"}:
            return RegistryError(
                f"MLflow at {self.address} denied access. Set MLFLOW_TRACKING_TOKEN, or "
                "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, for an account that may "
                "read models, tag them and log runs."
            )
        if code == "ENDPOINT_NOT_FOUND" or "was not in a valid JSON format" in message:
            return self.not_mlflow()
        if code == "TEMPORARILY_UNAVAILABLE" or message.startswith("API request to"):
            return self._unavailable()
        if "mlflow db upgrade" in message:
            return self._other_schema()
        if "migrate-filestore" in message:
            return RegistryError(
                f"MLflow no longer opens a folder such as {self.address} as its store. Move it to "
                "a database with `mlflow migrate-filestore`, or set MLFLOW_ALLOW_FILE_STORE=true."
            )
        return RegistryError(f"MLflow at {self.address} refused a request ({code}). {DEBUG_HINT}")


def _unless_set(defaults: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in defaults.items() if name not in os.environ}


def despite_a_race(write: Callable[[], object]) -> None:
    """MLflow looks for a row and then inserts it, so of two first writers one is refused."""
    try:
        write()
    except MlflowException as error:
        if error.error_code != "BAD_REQUEST":
            raise
        write()


def create_database(path: Path) -> None:
    """Make MLflow's SQLite file unless it is there. It appears whole or not at all.

    MLflow migrates in place and without a lock, so a race or a kill would ruin the file.
    """
    if path.exists():
        return
    from filelock import FileLock
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), TemporaryDirectory() as scratch:
        if path.exists():
            return
        draft, staged = Path(scratch, "mlflow.db"), Path(f"{path}.new")
        SqlAlchemyStore(sqlite_url(draft), (path.parent / "mlruns").as_uri()).engine.dispose()
        staged.write_bytes(draft.read_bytes())
        staged.replace(path)
