"""A model's files: their hash, and the model in them."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import mlflow

from whydrift.explainers.errors import ModelError
from whydrift.monitoring.failures import DEBUG_HINT
from whydrift.monitoring.registry.connection import Connection

if TYPE_CHECKING:
    from whydrift.explainers import Model

# Left beside a model by downloading or importing it; they are no part of it.
_BYPRODUCTS = {"__pycache__", "registered_model_meta"}
_OPEN_FOLDERS: list[Path] = []


@dataclass
class Artifact:
    """A private copy of a model's folder, so that what was hashed is what gets loaded."""

    label: str
    folder: Path
    connection: Connection

    @cached_property
    def sha256(self) -> str:
        """The SHA-256 of a listing of every file's SHA-256 and path."""
        paths = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        listing = hashlib.sha256()
        for name in sorted(path.as_posix() for path in paths if _BYPRODUCTS.isdisjoint(path.parts)):
            with (self.folder / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            listing.update(f"{digest}  {name}\n".encode())
        return listing.hexdigest()

    @cached_property
    def metadata(self) -> Any:
        """The ``MLmodel`` file, as an ``mlflow.models.Model``."""
        return mlflow.models.Model.load(str(self.folder))

    @contextmanager
    def load(self, scale: Any = None, positive: Any = None) -> Iterator["Model"]:
        """The model, ready to be explained. Loading runs its code: trust the registry."""
        from whydrift.explainers import as_model

        with self.open() as pyfunc:
            yield as_model(pyfunc, scale=scale, positive=positive)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The model as MLflow loads it."""
        with _own_modules(self.folder):
            yield self._load_pyfunc()

    def _load_pyfunc(self) -> Any:
        try:
            with self.connection.as_default():
                return mlflow.pyfunc.load_model(str(self.folder), suppress_warnings=True)
        except (Exception, SystemExit) as error:
            cause = error.__cause__ or error  # MLflow wraps what a model's own code raises
            if isinstance(cause, ModuleNotFoundError):
                raise ModelError(
                    f"{self.label} cannot be loaded without the module {cause.name}. Install the "
                    "model's requirements.txt beside whydrift or, if the module is your own, put "
                    "its folder on PYTHONPATH."
                ) from error
            raise ModelError(
                f"{self.label} cannot be loaded ({type(error).__name__}). Check that its files are "
                f"whole, and that the libraries here match its requirements.txt. {DEBUG_HINT}"
            ) from error


@contextmanager
def _own_modules(folder: Path) -> Iterator[None]:
    """Let a model import the code that it ships, and no other version's copy of it."""
    set_aside = _forget_modules(_OPEN_FOLDERS)
    _OPEN_FOLDERS.append(folder)
    try:
        yield
    finally:
        _OPEN_FOLDERS.remove(folder)
        sys.path[:] = [entry for entry in sys.path if not Path(entry).is_relative_to(folder)]
        _forget_modules([folder])
        sys.modules.update(set_aside)


def _forget_modules(folders: Sequence[Path]) -> dict[str, ModuleType]:
    """Take the modules that came from these folders out of ``sys.modules``."""
    starts = tuple(map(str, folders))
    return {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(starts)
    }
