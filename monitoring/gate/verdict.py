"""The gate's answer: a status, its causes, and every check behind it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, Self

from whydrift.monitoring.gate.plain import fields_of

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1

Status = Literal["pass", "warn", "fail", "error"]
CheckStatus = Literal["pass", "warn", "fail", "error", "skipped"]
Cause = Literal[
    "broken_feature",
    "leakage",
    "changed_effect",
    "changed_level",
    "changed_schema",
    "broken_rule",
    "worse_model",
    "drifted_data",
    "weak_evidence",
    "not_evaluated",
]

NEXT_STEPS: dict[Cause, str] = {
    "broken_feature": "Mend how this feature is prepared, then train again.",
    "leakage": "Check whether this feature is computed from the target or after the outcome.",
    "changed_effect": "Review the training rows and labels here; approve it if it is meant.",
    "changed_level": "Check the class weights, the sampling of rows and the unit of the target.",
    "changed_schema": "Confirm that the change of inputs is meant, then approve the version.",
    "broken_rule": "Train a version that keeps the declared rule, or change the rule.",
    "worse_model": "Review the training data and settings, then train again.",
    "drifted_data": "Confirm that the new data is right, then retrain on it.",
    "weak_evidence": "Freeze a larger snapshot, or raise the number of repeats.",
    "not_evaluated": "Remove the obstacle that the message names, then check again.",
}


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """One check of one feature (or of the model), evaluated or skipped. Numbers are finite.

    Attributes:
        warn, fail: The limits as applied, after any widening to noise.
        lower, upper: A 95% interval of the value over the table's rows or repeats, if it has one.
        segment: The segment that it was evaluated in, such as ``"region = north"``.
        detail: What was seen, or why the check was skipped or could not be evaluated.
        where, share: The range or level concerned, and its share of the rows.
    """

    check: str
    status: CheckStatus
    feature: str | None = None
    segment: str | None = None
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    warn: float | None = None
    fail: float | None = None
    detail: str = ""
    where: str | None = None
    share: float | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One cause, told by its clearest check.

    Attributes:
        threshold: The limit that ``value`` breached. Both are None if it could not be evaluated.
        cause: The kind of cause, which decides ``next_step``.
        related: The other breaches that this cause explains, as ``(check, feature)``.
    """

    check: str
    feature: str | None
    status: Literal["warn", "fail", "error", "waived"]
    value: float | None
    threshold: float | None
    message: str
    cause: Cause
    segment: str | None = None
    where: str | None = None
    share: float | None = None
    related: tuple[tuple[str, str | None], ...] = ()

    @property
    def next_step(self) -> str:
        return NEXT_STEPS[self.cause]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "related": [list(pair) for pair in self.related]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "related": tuple(tuple(pair) for pair in data["related"])})


@dataclass(frozen=True)
class Verdict:
    """A status with its findings, the likeliest cause first and waived ones last.

    Attributes:
        checks: Every check, also those that passed or were skipped.
        notes: What the reader should know besides, such as that a calibration did not apply.
        calibrated: Whether a calibration set the noise.
    """

    status: Status
    findings: tuple[Finding, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    notes: tuple[str, ...] = ()
    calibrated: bool = False

    @classmethod
    def error(cls, message: str) -> Self:
        """The verdict on something that could not be evaluated at all."""
        finding = Finding(
            check="evaluation",
            feature=None,
            status="error",
            value=None,
            threshold=None,
            message=message,
            cause="not_evaluated",
        )
        return cls("error", (finding,))

    def __str__(self) -> str:
        lines = [f"- {finding.status}: {finding.message}" for finding in self.findings]
        return "\n".join([self.status, *lines, *self.notes])

    def to_frame(self) -> "pd.DataFrame":
        """Every check, one a row."""
        import pandas as pd

        columns = [field.name for field in fields(CheckResult)]
        return pd.DataFrame([vars(check) for check in self.checks], columns=columns)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "status": self.status,
            "findings": [finding.to_dict() for finding in self.findings],
            "checks": [dict(vars(check)) for check in self.checks],
            "notes": list(self.notes),
            "calibrated": self.calibrated,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        stored = fields_of(data, "verdict", FORMAT)
        return cls(
            status=stored["status"],
            findings=tuple(Finding.from_dict(finding) for finding in stored["findings"]),
            checks=tuple(CheckResult(**check) for check in stored["checks"]),
            notes=tuple(stored["notes"]),
            calibrated=stored["calibrated"],
        )
