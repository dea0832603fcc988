"""What a verdict is judged by: rules, a calibration and the waivers in force."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any, Literal, Self

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.catalogue import CHECKS, Check
from whydrift.monitoring.gate.plain import digest_of, fields_of

FORMAT = 1
DIRECTIONS = ("increasing", "decreasing")


def check_named(name: str) -> Check:
    """Look a check up in the catalogue."""
    if name not in CHECKS:
        known = get_close_matches(name, CHECKS, n=1) or list(CHECKS)
        raise InputError(f"There is no check called {name!r}. Try: {', '.join(known)}.")
    return CHECKS[name]


@dataclass(frozen=True)
class Rule:
    """The limits of one check, for one feature or for all. It is validated when made.

    A value breaches a limit by going past it, and a limit of None is never breached. So a rule
    without limits turns its check off, unless the check is a declared one: that takes the
    catalogue's limits.

    Attributes:
        adaptive: Widen the limits to the noise, as the defaults do. Otherwise they are literal.
        top_k: How many features ``top_k_change`` watches.
        direction: The way that a ``monotonic`` feature must move the prediction.
        low, high: The ends of a ``range_distance``; either may be open.
    """

    check: str
    feature: str | None = None
    warn: float | None = None
    fail: float | None = None
    adaptive: bool = False
    top_k: int | None = None
    direction: Literal["increasing", "decreasing"] | None = None
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        check = check_named(self.check)
        if check.declared and self.warn is None and self.fail is None:
            object.__setattr__(self, "warn", check.warn)
            object.__setattr__(self, "fail", check.fail)
        for name in ("warn", "fail", "low", "high"):
            value = getattr(self, name)
            if value is None:
                continue
            if not isinstance(value, int | float) or not math.isfinite(value):
                raise InputError(f"{self.check}: {name} must be a finite number, not {value!r}.")
            object.__setattr__(self, name, float(value))
        problem = self._problem_with_limits(check) or self._problem_with_options(check)
        if problem:
            raise InputError(f"{self.check}: {problem}.")

    def _problem_with_limits(self, check: Check) -> str | None:
        limits = [limit for limit in (self.warn, self.fail) if limit is not None]
        if check.declared and not limits:
            return "give a warn or a fail limit"
        if check.bad == "above" and any(limit < 0 for limit in limits):
            return "its limits cannot be negative"
        if limits != sorted(limits, reverse=check.bad == "below"):
            return f"values {check.bad} a limit breach it, so warn must not be {check.bad} fail"
        if self.adaptive and not check.adaptive:
            return "its limits cannot adapt to noise"
        return None

    def _problem_with_options(self, check: Check) -> str | None:
        if self.feature is not None and not check.per_feature:
            return "it judges the whole model, so leave the feature out"
        if self.feature is None and check.per_feature and check.declared:
            return "name the feature that it is declared for"
        for option in ("top_k", "direction", "low", "high"):
            if getattr(self, option) is not None and option not in check.options:
                return f"it takes no {option}"
        if self.top_k is not None and self.top_k < 1:
            return "top_k must be at least 1"
        if "direction" in check.options and self.direction not in DIRECTIONS:
            return "give a direction, increasing or decreasing"
        if "low" in check.options and self.low is None and self.high is None:
            return "give the low or the high end of the range"
        if self.low is not None and self.high is not None and self.low >= self.high:
            return "low must be less than high"
        return None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**data)


def default_rule(name: str) -> Rule:
    """The catalogue's rule for a check that needs no declaration."""
    check = CHECKS[name]
    return Rule(name, warn=check.warn, fail=check.fail, adaptive=check.adaptive)


@dataclass(frozen=True)
class Waiver:
    """Lets one finding, named by its check and feature, stand without blocking.

    The gate has no clock: pass only the waivers that are in force. ``expires`` is ISO 8601 text.
    """

    check: str
    feature: str | None = None
    owner: str = ""
    reason: str = ""
    expires: str | None = None

    def __post_init__(self) -> None:
        check_named(self.check)


@dataclass(frozen=True)
class Calibration:
    """What known-good versions have in common on one table, and how far they differ.

    Attributes:
        basis: The ``Profile.basis`` that it holds for.
        versions: How many versions it was learned from.
        learned: Their mean measures and noise, as plain data without any per-row value.
    """

    basis: str
    versions: int
    learned: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**fields_of(data, "calibration", FORMAT))

    def digest(self) -> str:
        return digest_of(self.to_dict())


@dataclass(frozen=True)
class Policy:
    """Rules over the catalogue's defaults. Of two for one check and feature, the later holds."""

    rules: tuple[Rule, ...] = ()
    calibration: Calibration | None = None
    waivers: tuple[Waiver, ...] = ()

    def __post_init__(self) -> None:
        latest = {(rule.check, rule.feature): rule for rule in self.rules}
        object.__setattr__(self, "rules", tuple(sorted(latest.values(), key=repr)))
        object.__setattr__(self, "waivers", tuple(sorted(set(self.waivers), key=repr)))

    def rule(self, check: str, feature: str | None = None) -> Rule:
        """The most specific rule in force: the feature's, the check's, or the default."""
        given = {rule.feature: rule for rule in self.declared(check)}
        return given.get(feature) or given.get(None) or default_rule(check)

    def declared(self, check: str) -> list[Rule]:
        """The rules that were given for a check."""
        return [rule for rule in self.rules if rule.check == check]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "rules": [rule.to_dict() for rule in self.rules],
            "calibration": self.calibration.to_dict() if self.calibration else None,
            "waivers": [asdict(waiver) for waiver in self.waivers],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        fields = fields_of(data, "policy", FORMAT)
        calibration = fields["calibration"]
        return cls(
            rules=tuple(Rule.from_dict(rule) for rule in fields["rules"]),
            calibration=Calibration.from_dict(calibration) if calibration else None,
            waivers=tuple(Waiver(**waiver) for waiver in fields["waivers"]),
        )

    def digest(self) -> str:
        return digest_of(self.to_dict())
