"""The model registry: names, versions, aliases and tags."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow

from whydrift.explainers.errors import InputError, ModelError
from whydrift.monitoring.config import Config
from whydrift.monitoring.failures import DEBUG_HINT, without_secrets
from whydrift.monitoring.registry.artifacts import Artifact
from whydrift.monitoring.registry.connection import (
    TRANSFER_SECONDS,
    Connection,
    NotFoundError,
    despite_a_race,
)

PAGE = 1000


@dataclass(frozen=True)
class ModelVersion:
    """A registered version or, with no number, a model that is offered under that name."""

    name: str
    number: int | None
    source: str = field(repr=False)
    aliases: tuple[str, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    registered_at: datetime | None = None

    @property
    def label(self) -> str:
        if self.number is None:
            return f"{self.name} from {without_secrets(self.source)}"
        return f"{self.name} version {self.number}"


class Registry:
    """What whydrift asks of MLflow's registry."""

    def __init__(self, config: Config) -> None:
        self.connection = Connection(config)

    def names(self) -> list[str]:
        with self.connection.client() as client:
            return sorted(model.name for model in all_pages(client.search_registered_models))

    def about(self, name: str) -> tuple[str | None, dict[str, str]]:
        """The registered model's description and its own tags."""
        model = self._model(name)
        return model.description or None, dict(model.tags)

    def versions(self, name: str) -> list[ModelVersion]:
        """Every version that is ready, oldest first."""
        model = self._model(name)  # search results come without aliases
        # A filter cannot hold both kinds of quote, so such a name is matched here alone.
        quote = next((mark for mark in "'\"" if mark not in name and "\\" not in name), None)
        only = f"name = {quote}{name}{quote}" if quote else ""
        # By default pages go by the last update, and skip a version that is updated meanwhile.
        order = None if self._is_managed else ["name ASC", "version_number ASC"]
        with self.connection.client() as client:
            found = all_pages(client.search_model_versions, filter_string=only, order_by=order)
            if self._is_managed:  # Unity Catalog's search results come without tags
                found = [client.get_model_version(e.name, e.version) for e in found]
        if model.latest_versions and not found:
            raise self.connection.not_mlflow()
        ready = {int(e.version): e for e in found if e.name == name and e.status == "READY"}
        return [_version(ready[number], model.aliases) for number in sorted(ready)]

    def resolve(self, name: str, selector: int | str | None = None) -> ModelVersion:
        """The version with a number, with an ``@alias``, or else the newest."""
        if selector is None:
            if versions := self.versions(name):
                return versions[-1]
            raise NotFoundError(f"The model {name!r} has no versions yet. Register one.")
        aliases = self._model(name).aliases
        number = _number(name, str(selector), aliases)
        try:
            with self.connection.client() as client:
                return _version(self._named(client.get_model_version(name, str(number))), aliases)
        except NotFoundError:
            numbers = [str(version.number) for version in self.versions(name)]
            raise NotFoundError(
                f"The model {name!r} has no version {number}. Its newest are: "
                f"{', '.join(numbers[-10:]) or 'none'}."
            ) from None

    @contextmanager
    def fetch(self, version: ModelVersion) -> Iterator[Artifact]:
        """Copy a version's files to a folder that lasts as long as the block."""
        with TemporaryDirectory(prefix="whydrift-") as scratch:
            folder = self._download(version, Path(scratch).resolve())
            if not (folder / "MLmodel").is_file():
                raise ModelError(
                    f"{version.label} has no MLmodel file. Check that its files are still there, "
                    "and that it was saved by one of MLflow's save_model or log_model functions."
                )
            yield Artifact(version.label, folder, self.connection)

    @contextmanager
    def load(self, version: ModelVersion, scale: Any = None, positive: Any = None) -> Iterator[Any]:
        """Fetch and load a version, as an `explainers.Model`."""
        with self.fetch(version) as artifact, artifact.load(scale, positive) as model:
            yield model

    def tag(self, version: ModelVersion, tags: Mapping[str, str]) -> None:
        with self.connection.client() as client:
            write = partial(client.set_model_version_tag, version.name, str(version.number))
            for key, value in tags.items():
                if version.tags.get(key) != value:
                    despite_a_race(partial(write, key, value))

    def move_alias(self, version: ModelVersion, alias: str) -> None:
        with self.connection.client() as client:
            write = client.set_registered_model_alias
            despite_a_race(lambda: write(version.name, alias, str(version.number)))

    @property
    def _is_managed(self) -> bool:
        return self.connection.config.mlflow_registry_uri.startswith(("databricks", "uc:"))

    def _named(self, entity: Any) -> Any:
        """MLflow's client takes an empty reply for a model that has no name, version or alias."""
        if not entity.name:
            raise self.connection.not_mlflow()
        return entity

    def _model(self, name: str) -> Any:
        try:
            with self.connection.client() as client:
                return self._named(client.get_registered_model(name))
        except NotFoundError:
            similar = get_close_matches(name, self.names(), n=1)
            remedy = f"Did you mean {similar[0]!r}?" if similar else self.connection.hint()
            raise NotFoundError(
                f"MLflow at {self.connection.address} has no registered model {name!r}. {remedy}"
            ) from None

    def _download(self, version: ModelVersion, folder: Path) -> Path:
        try:
            uri = version.source if version.number is None else self._location(version)
            with self.connection.client(TRANSFER_SECONDS):
                return Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
        except Exception as error:  # each artifact store has errors of its own
            self._model(version.name)  # if MLflow itself is down, this says so
            raise ModelError(
                f"The files of {version.label} cannot be read. Check that they are still there, "
                f"and that this machine may read the artifact store. {DEBUG_HINT}"
            ) from error

    def _location(self, version: ModelVersion) -> str:
        # These registries hand out credentials for a models:/ URI alone. Elsewhere we avoid that
        # form, since it cannot spell a name that holds "@", "#" or "?".
        if self._is_managed:
            return f"models:/{version.name}/{version.number}"
        with self.connection.client() as client:
            uri = client.get_model_version_download_uri(version.name, str(version.number))
        if not uri:  # MLflow would copy the working directory
            raise self.connection.not_mlflow()
        return str(uri)


def all_pages(search: Callable[..., Any], **arguments: Any) -> list[Any]:
    page = search(max_results=PAGE, **arguments)
    found = list(page)
    while page.token:
        page = search(max_results=PAGE, page_token=page.token, **arguments)
        found += page
    return found


def _number(name: str, selector: str, aliases: Mapping[str, Any]) -> int:
    if selector.isdecimal() and len(selector) <= 9:  # MLflow keeps it as a 32-bit integer
        return int(selector)
    if not selector.startswith("@"):
        raise InputError(f"A version is a number, or an alias such as @champion; not {selector!r}.")
    if selector[1:] not in aliases:
        known = ", ".join(f"@{alias}" for alias in sorted(aliases)) or "none"
        raise NotFoundError(f"The model {name!r} has no alias {selector}. Its aliases: {known}.")
    return int(aliases[selector[1:]])


def _version(entry: Any, aliases: Mapping[str, Any]) -> ModelVersion:
    number = int(entry.version)
    own = tuple(sorted(alias for alias, target in aliases.items() if int(target) == number))
    registered_at = datetime.fromtimestamp(entry.creation_timestamp / 1000, UTC)
    return ModelVersion(entry.name, number, entry.source, own, dict(entry.tags), registered_at)
