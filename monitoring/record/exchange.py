"""Thresholds as a JSON file, to review in version control or to carry to another record."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.plain import fields_of
from whydrift.monitoring.gate.policy import Rule, check_named
from whydrift.monitoring.record.naming import KnownNames
from whydrift.monitoring.record.thresholds import Threshold

FORMAT = 1
MAX_BYTES = 10_000_000


# A rule's own fields and a model, with their types enforced and no others allowed.
_RULE_FIELDS: dict[str, Any] = {
    name: (kind, getattr(Rule, name, ...)) for name, kind in get_type_hints(Rule).items()
}
_Item = create_model(
    "Threshold",
    __config__=ConfigDict(extra="forbid", strict=True),
    model=(str | None, None),
    **_RULE_FIELDS,
)


def export_thresholds(thresholds: Iterable[Threshold]) -> dict[str, Any]:
    """The file's content, in an order that keeps diffs small."""
    ordered = sorted(thresholds, key=lambda t: (t.model or "", t.check_name, t.feature or ""))
    items = [
        {"model": t.model, "check": t.check_name, "feature": t.feature}
        | {"warn": t.warn, "fail": t.fail, **t.options}
        for t in ordered
    ]
    return {"format": FORMAT, "thresholds": items}


def read_thresholds(path: Path, names: KnownNames) -> list[tuple[str | None, Rule]]:
    """The (model, rule) pairs of a file. Anything doubtful refuses the whole file."""
    content = _read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f'{path} must be an object with a whole number, as in "format": {FORMAT}.')
    fields = fields_of(content, "thresholds file", FORMAT)
    if list(fields) != ["thresholds"] or not isinstance(fields["thresholds"], list):
        raise InputError(f'{path} must hold "format", a list "thresholds", and nothing else.')
    rules: dict[object, tuple[str | None, Rule]] = {}
    for number, item in enumerate(fields["thresholds"], start=1):
        try:
            model, rule = pair = _rule(item, names)
            if rules.setdefault((model, rule.check, rule.feature), pair) != pair:
                raise InputError("an earlier one gives this check other limits. Keep one of them.")
        except InputError as error:
            raise InputError(f"{path}, threshold {number}: {error}") from None
    return list(rules.values())


def _read_json(path: Path) -> object:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, the limit of a thresholds file.")
    if not data.strip():
        raise InputError(f"{path} is empty. Write it again with `whydrift thresholds export`.")
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not Unicode text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON ({error}). `whydrift thresholds export` shows the format."
        ) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise ValueError(f"{key!r} is given twice")
        fields[key] = value
    return fields


def _rule(item: object, names: KnownNames) -> tuple[str | None, Rule]:
    if not isinstance(item, dict):
        raise InputError('it must be an object, such as {"check": "reversal", "fail": 0.2}.')
    try:
        fields = _Item.model_validate(item).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        known = f" Known are: {', '.join(_Item.model_fields)}." * (
            problem["type"] == "extra_forbidden"
        )
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}.{known}") from None
    if "fail" not in item and not check_named(fields["check"]).declared:
        raise InputError('give "fail" a limit, or null if this check is never to block.')
    fields["feature"] = names.feature(fields["model"], fields["feature"])
    return fields.pop("model"), Rule.from_dict(fields)
