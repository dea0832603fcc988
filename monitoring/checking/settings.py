"""The settings of a check: the defaults, then WHYDRIFT_SETTINGS, then the command line."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from whydrift.explainers.errors import InputError
from whydrift.monitoring.config import Config
from whydrift.monitoring.gate.settings import Settings
from whydrift.monitoring.snapshots import Snapshot

# What is scored belongs to the snapshot, so that all versions and all users score alike.
_FROZEN = ("metric", "positive")
NAMES = tuple(field.name for field in fields(Settings) if field.name not in _FROZEN)


def read_settings(config: Config, assignments: Iterable[str] | None = None) -> Settings:
    """Apply ``NAME=VALUE`` assignments over the configured settings."""
    given = dict(config.settings)
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"Write a setting as NAME=VALUE, such as repeats=10: {assignment!r}.")
        given[name.strip().replace("-", "_")] = value.strip()
    return _validated(given)


def on_snapshot(settings: Settings, snapshot: Snapshot) -> Settings:
    return replace(settings, metric=snapshot.metric, positive=snapshot.positive)


def _validated(given: Mapping[str, Any]) -> Settings:
    for name in given:
        if name in _FROZEN:
            raise InputError(f"{name} belongs to the snapshot: use `whydrift freeze --{name}`.")
        if name not in NAMES:
            raise InputError(f"There is no setting {name!r}. There are: {', '.join(NAMES)}.")
    if isinstance(extras := given.get("extras"), str):
        given = {**given, "extras": extras.replace(",", " ").split()}
    try:
        return TypeAdapter(Settings).validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:  # raised by Settings itself
            raise InputError(str(problem["ctx"]["error"])) from None
        raise InputError(f"The setting {problem['loc'][0]}: {problem['msg']}.") from None
