"""Each trial does the whole job in a new home, and compares the end with an undisturbed job's."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.stress.job import Step, new_home, print_state
from benchmarks.stress.workers import Ending, Mishap, run
from tests.support.webhook import webhook

RACERS = 8
MISHAPS_PER_STEP = 3


@dataclass
class Trials:
    """``new_database`` gives the URL of an empty record, or "" for the home's own SQLite file."""

    folder: Path
    steps: list[Step]
    new_database: Callable[[], str]
    chance: random.Random
    problems: list[str] = field(default_factory=list)
    done: Counter[str] = field(default_factory=Counter)
    _costs: dict[str, Ending] = field(default_factory=dict)
    _expected: dict[str, Any] = field(default_factory=dict)

    def rehearse(self) -> None:
        """Learn what the job leaves, and how many seconds and writes each step takes."""
        with self._trial("rehearsal"):
            for step in self.steps:
                [self._costs[step.name]] = self._complete(step, Mishap("count writes"))
        wanted = {"verify": [], "whydrift_verdicts": 1, "whydrift_alerts": 1, "alerts received": 1}
        self._compare("rehearsal", self._expected, wanted | {"open runs": 0, "drafts": []})

    def race(self, rounds: int) -> None:
        while self.done["rounds"] < rounds:
            self.done["rounds"] += 1
            with self._trial(f"round {self.done['rounds']}"):
                for step in self.steps:
                    self._complete(step, workers=RACERS if step.ours else 1)

    def kill(self, kills: int) -> None:
        """Half fall at a random CPU time, and half just before a random write."""
        while self.done["kills"] < kills:
            with self._trial(f"kills from {self.done['kills'] + 1}", resends=True):
                for step in self.steps:
                    for _ in range(min(MISHAPS_PER_STEP, kills - self.done["kills"]) * step.ours):
                        self._kill(step)
                    self._complete(step)

    def fill_disks(self, disks: int) -> None:
        while self.done["full disks"] < disks:
            with self._trial(f"full disks from {self.done['full disks'] + 1}", resends=True):
                for step in self.steps:
                    if step.ours and self.done["full disks"] < disks:
                        self._fill_disk(step)
                    self._complete(step)

    def _kill(self, step: Step) -> None:
        cost = self._costs[step.name]
        timed = Mishap("timed kill", self.chance.uniform(0, cost.seconds))
        aimed = Mishap("aimed kill", self.chance.randrange(cost.writes))
        [ending] = run(step.work, self.chance.choice([timed, aimed]))
        if ending.killed:  # after an earlier kill there is less to do, so a late one may miss
            self.done["kills"] += 1
        elif ending.code != step.code:
            self._report(step, ending)

    def _fill_disk(self, step: Step) -> None:
        mishap = Mishap("full disk", self.chance.randrange(self._costs[step.name].writes))
        [ending] = run(step.work, mishap)
        self.done["full disks"] += 1
        if ending.code not in (step.code, 2) or "Traceback" in ending.output:
            self._report(step, ending)

    def _complete(self, step: Step, mishap: Mishap | None = None, workers: int = 1) -> list[Ending]:
        endings = run(step.work, mishap, workers)
        for ending in endings:
            if ending.code != step.code:
                self._report(step, ending)
        return endings

    def _report(self, step: Step, ending: Ending) -> None:
        self.problems.append(f"{step.name} exited {ending.code}: {ending.output[-800:].strip()}")

    @contextmanager
    def _trial(self, name: str, resends: bool = False) -> Iterator[None]:
        """With ``resends``, one alert may arrive twice: delivery is at least once."""
        with webhook() as receiver, new_home(self.folder, self.new_database(), receiver.url):
            yield
            [ending] = run(print_state)
            received = [json.dumps(message) for message in receiver.messages]
        if ending.code:
            self.problems.append(f"{name}: the home cannot be read: {ending.output[-800:]}")
            return
        state = json.loads(ending.output.splitlines()[-1])
        state["alerts received"] = len(set(received) if resends else received)
        self._expected = self._expected or state
        self._compare(name, state, self._expected)

    def _compare(self, name: str, state: dict[str, Any], expected: dict[str, Any]) -> None:
        self.problems += [
            f"{name}: {key} is {state.get(key)}, and should be {value}"
            for key, value in expected.items()
            if state.get(key) != value
        ]
