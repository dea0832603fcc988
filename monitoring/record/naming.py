"""Matching the names in a rule with those that were frozen. A misspelt rule never applies."""

from dataclasses import dataclass

from whydrift.monitoring.record.store import Record
from whydrift.monitoring.snapshots.names import spelled_as


@dataclass(frozen=True)
class KnownNames:
    """The columns of each model's snapshot and, under None, those of all."""

    columns: dict[str | None, set[str]]

    @classmethod
    def of(cls, record: Record) -> "KnownNames":
        columns: dict[str | None, set[str]] = {
            frozen.model: {column["name"] for column in frozen.details.get("columns", ())}
            for frozen in record.snapshots.history()
        }
        return cls(columns | {None: set().union(*columns.values())})

    def feature(self, model: str | None, feature: str | None) -> str | None:
        """A feature as its model's snapshot spells it. A rule for all models stays as it is."""
        return spelled_as(self.columns.get(model, ()), feature) if model and feature else feature

    def doubt(self, model: str | None, feature: str | None) -> str | None:
        """Why a rule may be misspelt. It is no error, since a rule may precede its model."""
        if model is not None and model not in self.columns:
            near = spelled_as([name for name in self.columns if name], model)
            hint = "Check the spelling." if near == model else f"Did you mean {near!r}?"
            return f"No model {model!r} has a snapshot yet. {hint}"
        if feature is None or feature in self.columns[model]:
            return None
        if model is not None:
            return f"The snapshot of {model} has no column {feature!r}."
        return f"No snapshot has a column {feature!r}." if self.columns[None] else None
