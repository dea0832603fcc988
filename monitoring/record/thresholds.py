"""Thresholds, with who set each, when and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.policy import Policy, Rule, check_named
from whydrift.monitoring.record.chain import Ledger, Writer, stated
from whydrift.monitoring.record.schema import Entry, thresholds

_Key = tuple[str | None, str, str | None]


@dataclass(frozen=True)
class Threshold(Entry):
    """A rule for one model, or for all if ``model`` is None. A ``removed`` row ends a rule."""

    model: str | None
    feature: str | None
    check_name: str
    warn: float | None
    fail: float | None
    options: dict[str, Any]
    removed: bool
    reason: str

    @property
    def rule(self) -> Rule:
        return Rule(self.check_name, self.feature, self.warn, self.fail, **self.options)


@dataclass(frozen=True)
class Thresholds:
    _ledger: Ledger

    def set(self, rule: Rule, *, model: str | None = None, reason: str) -> Threshold | None:
        """Put a rule in force. Returns None if it already was."""
        return next(iter(self.set_all([(model, rule)], reason=reason)), None)

    def set_all(
        self, rules: Iterable[tuple[str | None, Rule]], *, reason: str, replace: bool = False
    ) -> list[Threshold]:
        """Put (model, rule) pairs in force, all or none, and return the rows that this added.

        With ``replace``, the other rules of the models named are removed.
        """
        reason = stated(reason, "reason")
        wanted = {(model, rule.check, rule.feature): rule for model, rule in rules}
        models = {model for model, _, _ in wanted}
        if any("" in key for key in wanted):
            raise InputError("A model or feature is blank. Name it, or leave it out to mean all.")
        with self._ledger.write() as writer:
            current = _in_force(writer.rows(_oldest_first(None)))
            added = [
                _add(writer, key[0], rule, reason)
                for key, rule in wanted.items()
                if key not in current or current[key].rule != rule
            ]
            return added + [
                _add(writer, old.model, old.rule, reason, removed=True)
                for key, old in current.items()
                if replace and old.model in models and key not in wanted
            ]

    def amended(
        self,
        check: str,
        feature: str | None,
        model: str | None,
        changes: Mapping[str, Any],
        *,
        adaptive: bool = False,
    ) -> Rule:
        """The rule in force with some fields changed, so that leaving one out unblocks nothing."""
        kind = check_named(check)
        rows = [row for row in self.current(model) if row.model in (None, model)]
        policy = Policy(tuple(row.rule for row in rows))
        if kind.declared and all(rule.feature != feature for rule in policy.declared(check)):
            old = {"warn": kind.warn, "fail": kind.fail, "adaptive": adaptive}
        elif changes or adaptive:
            old = policy.rule(check, feature).to_dict()
        elif kind.declared:  # declared again, as by a script that is run twice
            return policy.rule(check, feature)
        else:
            raise InputError(f"{check}: give --warn or --fail; none turns a limit off.")
        if old["adaptive"] and not adaptive:
            # An adaptive limit is a floor under the noise. Taken literally, it would cry wolf.
            if "fail" not in changes and old["fail"] is not None:
                raise InputError(f"{check}: its limits adapt to noise. Add --fail or --adaptive.")
            old["warn"] = None
        new = {**old, **changes, "check": check, "feature": feature, "adaptive": adaptive}
        if "warn" not in changes and None not in (new["warn"], new["fail"]):
            stricter = min if kind.bad == "above" else max
            new["warn"] = stricter(new["warn"], new["fail"])
        return Rule.from_dict(new)

    def remove(
        self, check: str, feature: str | None = None, *, model: str | None = None, reason: str
    ) -> Threshold:
        """End a rule, so that the next more general one holds again."""
        reason = stated(reason, "reason")
        with self._ledger.write() as writer:
            old = _in_force(writer.rows(_oldest_first(model))).get((model, check, feature))
            if old is None:
                raise InputError(
                    f"No {check} threshold is set for just that model and feature. "
                    "See `whydrift thresholds list`."
                )
            return _add(writer, model, old.rule, reason, removed=True)

    def current(self, model: str | None = None) -> list[Threshold]:
        """The rules in force for a model, or for every model; the general ones come first."""
        rows = _in_force(self._ledger.rows(_oldest_first(model))).values()
        return sorted(rows, key=lambda row: (row.model is not None, row.entry))

    def history(self, model: str | None = None) -> list[Threshold]:
        """Every change that bears on a model, or on any, oldest first."""
        return [Threshold(**row) for row in self._ledger.rows(_oldest_first(model))]


def _oldest_first(model: str | None) -> sa.Select[Any]:
    query = sa.select(thresholds).order_by(thresholds.c.entry)
    if model is None:
        return query
    return query.where((thresholds.c.model == model) | thresholds.c.model.is_(None))


def _in_force(rows: Sequence[dict[str, Any]]) -> dict[_Key, Threshold]:
    latest = {(row["model"], row["check_name"], row["feature"]): row for row in rows}
    return {key: Threshold(**row) for key, row in latest.items() if not row["removed"]}


def _add(
    writer: Writer, model: str | None, rule: Rule, reason: str, removed: bool = False
) -> Threshold:
    fields = rule.to_dict()
    columns = {name: fields.pop(name) for name in ("feature", "warn", "fail")}
    row = writer.add(
        thresholds,
        model=model,
        check_name=fields.pop("check"),
        **columns,
        options={
            name: value
            for name, value in fields.items()
            if value is not None and value is not False
        },
        removed=removed,
        reason=reason,
    )
    return Threshold(**row)
