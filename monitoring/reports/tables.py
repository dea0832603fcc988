"""A report's numbers at full precision, as CSV that a spreadsheet opens safely."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime
from typing import Any

import pandas as pd

from whydrift.monitoring.gate.verdict import CheckResult, Finding
from whydrift.monitoring.record import Approval, StoredVerdict, StoredWaiver, Threshold
from whydrift.monitoring.reports.dossier import Dossier
from whydrift.monitoring.reports.sections.subject import schema

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n']")


def csv_files(d: Dossier) -> dict[str, bytes]:
    policy = d.subject.policy
    listings: dict[str, tuple[Any, Iterable[object]]] = {
        "checks": (CheckResult, d.verdict.checks),
        "findings": (Finding, d.verdict.findings),
        "thresholds": (Threshold, policy.thresholds),
        "approvals": (Approval, d.decided),
        "waivers": (StoredWaiver, d.standing.waivers),
        "verdicts": (StoredVerdict, d.history),
    }
    tables = {
        name: to_csv([field.name for field in fields(kind)], map(vars, rows))
        for name, (kind, rows) in listings.items()
    }
    tables["defaults"] = to_csv(["check", "warn", "fail", "adaptive"], policy.defaults)
    if d.snapshot:
        tables["columns"] = to_csv(["name", "role", "kind", "missing"], schema(d.snapshot))
    if windows := d.evidence.extras.get("windows"):
        tables["windows"] = to_csv(list(windows[0]), windows)
    roles = {"baseline": d.baseline, "candidate": d.candidate}
    if profiles := {role: profile for role, profile in roles.items() if profile}:
        measured = {
            "importance": {role: each.importance_frame() for role, each in profiles.items()},
            "curves": {role: each.curve_frame() for role, each in profiles.items()},
            "scores": {role: each.score_frame() for role, each in profiles.items()},
        }
        for name, parts in measured.items():
            frame = pd.concat(parts, names=["role"]).reset_index("role")
            tables[name] = to_csv(list(frame), frame.to_dict("records"))
    return {f"tables/{name}.csv": content for name, content in tables.items()}


def to_csv(columns: list[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """With a byte order mark, without which Excel garbles all but ASCII."""
    buffer = io.StringIO()
    # All text is quoted, so that a semicolon starts no cell where that is the usual separator.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return buffer.getvalue().encode("utf-8-sig", "backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if isinstance(value, float) and math.isnan(value) else value
