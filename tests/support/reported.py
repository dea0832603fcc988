"""Records to report on. Models are plain functions, so neither MLflow nor training is needed."""

import hashlib

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from whydrift.explainers import as_model
from whydrift.monitoring import Settings, compare, compare_windows, profile
from whydrift.monitoring.gate import Verdict, inspect
from whydrift.monitoring.record import Evidence, Subject

NAMES = ("income", "debt", "age", "region")
LEVELS = ("north", "east", "south", "west")
MARKUP = (
    "<img src=x onerror=alert(1)>",
    '#panic("x") *b* $x^$ [a](b)',
    "=1+1 월 소득 {{7*7}}",
    'it\'s \\ "q" </style>',
)


def sha256(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class Story:
    """One model's synthetic table, and the verdicts on its versions. The fourth column is text."""

    def __init__(
        self,
        workspace,
        name="loans",
        *,
        names=NAMES,
        levels=LEVELS,
        classes=2,
        rows=900,
        segments=None,
    ):
        self.workspace, self.record, self.name = workspace, workspace.record, name
        self.names, self.levels, self.classes = list(names), list(levels), classes
        self.segments, self.settings, self.profiles = segments, Settings(), {}
        self.snapshot = sha256(name)
        self.X, self.y = self.rows(rows, seed=0)
        columns = [
            {
                "name": n,
                "kind": "text" if n == names[3] else "number",
                "missing": int(c.isna().sum()),
            }
            for n, c in self.X.items()
        ]
        roles = {"target": "y", "features": self.names, "segments": segments or []}
        details = {"roles": roles, "columns": columns, "expectations": 3 * len(names)}
        frozen = {"source": "synthetic.csv", "target": "y", "row_count": rows, "details": details}
        self.record.snapshots.add(name, self.snapshot, **frozen)
        self.record.decisions.pin(name, 1, "the lowest registered version")

    def rows(self, count, seed):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(count, len(self.names))), columns=self.names)
        X[self.names[3]] = random.choice(self.levels, count)
        X.loc[random.random(count) < 0.05, self.names[2]] = np.nan
        chances = self.probabilities(X)
        return X, (chances.cumsum(axis=1) < random.random((count, 1))).sum(axis=1)

    def probabilities(self, X, first=1.0):
        """``first`` is the weight of the first feature: 1 is right, and -1 a fault."""
        a, b, c, level = (X[name].to_numpy() for name in self.names[:4])
        margin = first * a + 0.8 * np.tanh(2 * b) - 0.3 * np.nan_to_num(c) ** 2
        margin += 0.6 * (level == self.levels[0])
        margin += X[self.names[4:]].to_numpy(float) @ (1 / np.arange(3, len(self.names) - 1))
        if self.classes == 2:
            return np.c_[expit(-margin), expit(margin)]
        return softmax(np.outer(margin, np.linspace(-1, 1, self.classes)), axis=1)

    def model(self, first=1.0):
        return as_model(lambda X: self.probabilities(X, first), "probability")

    def check(self, version, first=1.0, baseline=1, **evidence):
        """Record the verdict on a version, and return its entry."""
        if version not in self.profiles:
            measured = profile(
                self.model(first), self.X, self.y, self.settings, segments=self.segments
            )
            key = sha256(self.name, version)
            self.profiles[version] = self.workspace.profiles.save(key, measured)
        subject = self.subject(version, baseline)
        own, policy = self.profiles[version], subject.policy.policy
        profiles = {"candidate": own.reference}
        if version == baseline:
            verdict = inspect(own.profile, policy)
        else:
            verdict = compare(self.profiles[baseline].profile, own.profile, policy)
            profiles["baseline"] = self.profiles[baseline].reference
        return self._add(subject, verdict, profiles=profiles, **evidence)

    def error(self, version, message):
        return self._add(self.subject(version, 1), Verdict.error(message))

    def fresh(self, version, shift):
        X, y = self.rows(600, seed=1)
        X[self.names[0]] += shift
        verdict = compare_windows(self.model(), self.X, X, self.y, y)
        subject = self.subject(version, None, kind="window", window_hash=sha256(shift))
        window = {"start": "2030-01-01 00:00:00", "end": "2030-01-31 00:00:00", "rows": len(X)}
        window |= {"status": verdict.status, "message": None}
        extras = {"window_rows": len(X), "labelled": True, "windows": [window]}
        return self._add(subject, verdict, window_source="fresh.csv", extras=extras)

    def subject(self, version, baseline, **more):
        return Subject(
            model=self.name,
            version=version,
            artifact_hash=sha256(self.name, version),
            baseline_version=baseline,
            baseline_artifact_hash=baseline and sha256(self.name, baseline),
            snapshot=self.snapshot,
            settings=self.settings,
            policy=self.record.policy(self.name, version, self.snapshot),
            **more,
        )

    def _add(self, subject, verdict, **evidence):
        known = {
            "description": "A synthetic model of loan defaults.",
            "tags": {"owner": "credit-risk"},
            "baseline_reason": "pinned as the lowest registered version",
            "libraries": {"whydrift": "0.1.0", "numpy": np.__version__},
        }
        return self.record.verdicts.add(subject, verdict, Evidence(**known | evidence)).stored.entry
