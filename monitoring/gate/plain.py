"""What the gate's stored formats share: a format version and a digest of plain data."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from whydrift.explainers.errors import InputError


def digest_of(data: object) -> str:
    """The SHA-256 of plain data, whatever the order of its keys."""
    text = json.dumps(data, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def fields_of(data: Mapping[str, Any], what: str, supported: int) -> dict[str, Any]:
    """Return stored data without its format version, refusing a format newer than ours."""
    version = data.get("format")
    if not isinstance(version, int):
        raise InputError(f"This is not a whydrift {what}: it has no format version.")
    if version > supported:
        raise InputError(
            f"This {what} has format {version}, and this whydrift reads up to {supported}. "
            "Upgrade whydrift."
        )
    return {key: value for key, value in data.items() if key != "format"}
