"""Where whydrift keeps things and whom it tells, read from the environment."""

import getpass
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from whydrift.explainers.errors import InputError


class Config(BaseSettings):
    """The ``WHYDRIFT_*`` variables. URLs may hold passwords, so they are kept as secrets."""

    model_config = SettingsConfigDict(
        env_prefix="WHYDRIFT_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        populate_by_name=True,
    )

    home: Path = Path(".whydrift")
    database_url: SecretStr | None = None
    storage_url: SecretStr | None = None
    alert_urls: SecretStr = SecretStr("")
    actor: str = Field(default_factory=lambda: _login())
    experiment: str = "whydrift"
    settings: dict[str, Any] = Field(default_factory=dict)
    fresh_data: SecretStr | None = None
    fresh_options: dict[str, Any] = Field(default_factory=dict)
    retrain: str | None = Field(default=None, pattern=r"^[^/]+/[^/]+$")
    retrain_cooldown_hours: float = Field(default=6, ge=0, le=24 * 366)
    retrain_cap: int = Field(default=3, ge=1)
    dask: str | None = None
    tracking_uri: SecretStr | None = Field(default=None, validation_alias="MLFLOW_TRACKING_URI")
    registry_uri: SecretStr | None = Field(default=None, validation_alias="MLFLOW_REGISTRY_URI")

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def record_url(self) -> str:
        """The SQLAlchemy URL of the record."""
        return _reveal(self.database_url) or sqlite_url(self.home / "whydrift.db")

    @property
    def storage(self) -> str:
        """The fsspec URL under which snapshots and profiles are kept."""
        return _reveal(self.storage_url).rstrip("/") or str(self.home)

    @property
    def receivers(self) -> tuple[str, ...]:
        """The Apprise URLs that alerts go to."""
        return tuple(_reveal(self.alert_urls).split())

    @property
    def mlflow_uri(self) -> str:
        return _reveal(self.tracking_uri) or sqlite_url(self.home / "mlflow.db")

    @property
    def mlflow_registry_uri(self) -> str:
        return _reveal(self.registry_uri) or self.mlflow_uri


def read_config() -> Config:
    """Read the environment, naming a variable that is wrong without quoting its value."""
    try:
        return Config()
    except SettingsError as error:
        name = "FRESH_OPTIONS" if "fresh_options" in str(error) else "SETTINGS"
        raise InputError(f'WHYDRIFT_{name} must be a JSON object: {{"name": value}}.') from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"WHYDRIFT_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None


def sqlite_url(path: Path) -> str:
    # SQLAlchemy unquotes the path, and reads what follows a question mark as options.
    return "sqlite:///" + path.as_posix().replace("%", "%25").replace("?", "%3F")


def _reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "unknown"
