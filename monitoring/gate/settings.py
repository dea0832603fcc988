"""How a model is measured. Profiles compare only when their settings agree."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.plain import digest_of, fields_of

# Raised whenever a change to whydrift alters a profile's numbers or a verdict's reasoning,
# so that an upgrade recomputes the baseline and cannot look like drift.
METHOD_VERSION = 1
FORMAT = 1
EXTRAS = (
    "grouped_importance",
    "conditional_importance",
    "shap",
    "interactions",
    "purified",
    "reasons",
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a check.

    Attributes:
        metric: A scikit-learn scorer name. By default it follows from the labels.
        scale: ``"margin"`` explains a classifier on margins instead of probabilities.
        positive: The class that a binary classifier is explained on.
        repeats: Shuffles of each feature, for importance.
        bins: Quantile bins of each curve.
        max_rows: Larger tables are measured on a seeded sample of this many rows.
        min_segment_rows: Smaller segments are listed as skipped.
        extras: Optional measures to take and compare as well, out of ``EXTRAS``.
    """

    metric: str | None = None
    scale: Literal["probability", "margin", "value", "label"] | None = None
    positive: str | int | float | bool | None = None
    repeats: int = 5
    bins: int = 20
    max_rows: int = 10_000
    min_segment_rows: int = 200
    extras: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, least in {
            "repeats": 2,
            "bins": 2,
            "max_rows": 50,
            "min_segment_rows": 20,
        }.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}: {value!r}.")
        if self.scale not in (None, "probability", "margin", "value", "label"):
            raise InputError(f"scale must be probability, margin, value or label: {self.scale!r}.")
        if hasattr(self.positive, "item"):  # a numpy label, as taken from classes_
            object.__setattr__(self, "positive", self.positive.item())  # type: ignore[union-attr]
        extras = {self.extras} if isinstance(self.extras, str) else set(self.extras)
        if unknown := sorted(extras - set(EXTRAS)):
            raise InputError(f"There is no extra {unknown[0]!r}. Choose from {', '.join(EXTRAS)}.")
        object.__setattr__(self, "extras", tuple(sorted(extras)))

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self), "extras": list(self.extras)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**fields_of(data, "set of settings", FORMAT))

    def digest(self) -> str:
        return digest_of(self.to_dict())
