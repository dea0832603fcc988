"""What one run over the registry found."""

from dataclasses import dataclass, field
from typing import Any

from whydrift.explainers.errors import WhydriftError
from whydrift.flows import console, views
from whydrift.flows.ci_files import literal, markdown
from whydrift.monitoring.checking.case import EXIT_STATUSES, Outcome

NOTHING_NEW = "Nothing is new: every version has a current verdict."
_MOST_DETAILED = 20


@dataclass
class Sweep:
    """``problems`` holds, by model, what kept it from getting even a verdict of error.

    ``notes`` change no status: they tell of deliveries, retraining and the like.
    """

    outcomes: list[Outcome] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        """A file that was only copied or saved again is no news."""
        if outcome.is_new or outcome.stored.kind == "version" or outcome.status == "error":
            self.outcomes.append(outcome)

    @property
    def status(self) -> str:
        """The worst status; ``"pass"`` if there was nothing to check."""
        statuses = [outcome.status for outcome in self.outcomes] + ["error"] * len(self.problems)
        return max(["pass", *statuses], key=list(EXIT_STATUSES).index)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUSES[self.status]

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "verdicts": [outcome.to_dict() for outcome in self.outcomes],
            "problems": self.problems,
            "notes": self.notes,
        }

    def to_markdown(self) -> str:
        """The worst and latest verdicts in full, and a line for each of the rest."""
        ranked = sorted(self.outcomes, key=lambda one: EXIT_STATUSES[one.status])[::-1]
        parts = [f"**Error:** {literal(problem)}" for problem in self.distinct_problems]
        parts += [markdown(outcome) for outcome in ranked[:_MOST_DETAILED]]
        parts += [
            f"- {outcome.status}: {literal(views.headline(outcome))}"
            for outcome in ranked[_MOST_DETAILED:]
        ]
        return "\n\n".join([*(parts or [NOTHING_NEW]), *map(literal, self.notes)])

    @property
    def distinct_problems(self) -> list[str]:
        return list(dict.fromkeys(self.problems.values()))

    def show(self) -> None:
        """Print the verdicts."""
        versions = [one for one in self.outcomes if one.stored.kind == "version"]
        windows = [one for one in self.outcomes if one.stored.kind == "window"]
        if versions:
            console.show(views.outcomes_table(versions), "")
        if windows:
            rows = [
                (
                    one.stored.model,
                    one.stored.version,
                    str(one.evidence.window_source).rpartition("/")[2],
                    console.status(one.status),
                    one.stored.message,
                )
                for one in windows
            ]
            columns = ["Model", "Version", "Fresh data", "Status", "Likeliest cause"]
            console.show(console.table(columns, rows, right=["Version"]), "")
        console.show(*views.sweep_notes(self.outcomes))
        if not self.outcomes and not self.problems:
            console.show(NOTHING_NEW)

    def show_notes(self) -> None:
        """Print the notes and the problems, to standard error."""
        for note in self.notes:
            console.note(note, "yellow")
        for problem in self.distinct_problems:
            console.note(f"Error: {problem}", "red")


class UnfinishedError(WhydriftError):
    """Fails the flow run, after all that could be checked was."""

    sweep: Sweep

    @classmethod
    def of(cls, sweep: Sweep) -> "UnfinishedError":
        error = cls(" ".join(sweep.distinct_problems))
        error.sweep = sweep
        return error
