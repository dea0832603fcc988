"""What one run over the registry found."""

from dataclasses import dataclass, field
from typing import Any

from whydrift.explainers.errors import WhydriftError
from whydrift.monitoring.checking.case import EXIT_STATUSES, Outcome


@dataclass
class Sweep:
    """``problems`` holds, by model, what kept it from getting even a verdict of error."""

    outcomes: list[Outcome] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)

    @property
    def status(self) -> str:
        """The worst status; ``"pass"`` if there was nothing to check."""
        statuses = [outcome.status for outcome in self.outcomes] + ["error"] * len(self.problems)
        return max(["pass", *statuses], key=list(EXIT_STATUSES).index)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUSES[self.status]

    def to_dict(self) -> dict[str, Any]:
        verdicts = [outcome.to_dict() for outcome in self.outcomes]
        return {"status": self.status, "verdicts": verdicts, "problems": self.problems}


class UnfinishedError(WhydriftError):
    """Fails the flow run, after all that could be checked was."""

    sweep: Sweep

    @classmethod
    def of(cls, sweep: Sweep) -> "UnfinishedError":
        error = cls(" ".join(dict.fromkeys(sweep.problems.values())))
        error.sweep = sweep
        return error
