"""Everything measured of one model on one table, as plain versioned data."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from whydrift.explainers.arrays import Floats
from whydrift.explainers.errors import InputError
from whydrift.explainers.tables import listing
from whydrift.monitoring.gate.plain import digest_of, fields_of
from whydrift.monitoring.gate.regions import Regions
from whydrift.monitoring.gate.settings import METHOD_VERSION, Settings

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Effect:
    """One feature's curve.

    Attributes:
        values: Bin edges or level names. A last None stands for missing.
        effect, lower, upper: The curve and its band, (points, outputs).
        count: The rows at each level, or in the bin that ends at each edge.
        weight: The share of all rows that each point stands for.
        replicates: Bootstrap curves, (replicates, points, outputs).
    """

    kind: Literal["numeric", "ordinal", "categorical"]
    values: list[Any]
    effect: Floats
    lower: Floats
    upper: Floats
    count: Floats
    weight: Floats
    replicates: Floats


@dataclass(frozen=True, eq=False)
class Importance:
    """Permutation importance, and the score that it is measured from. Larger scores are better.

    Attributes:
        raw: Each feature's loss of score in each repeat.
        chance: The score of the best constant prediction.
        score_replicates: The score on resampled rows, which are the same for every version.
    """

    metric: str
    score: float
    chance: float
    score_replicates: Floats
    raw: dict[str, Floats]
    lower: dict[str, float]
    upper: dict[str, float]


@dataclass(frozen=True, eq=False)
class Measures:
    """The explanations of one set of rows: the whole table, or a segment.

    Attributes:
        mean, spread: The mean and standard deviation of each output.
        reliance: How far shuffling each feature moves the predictions, in each repeat.
        curves: By method (``"ale"``, ``"a2d2e"``), then by feature.
        importance: None without labels.
    """

    rows: int
    mean: Floats
    spread: Floats
    reliance: dict[str, Floats]
    curves: dict[str, dict[str, Effect]]
    importance: Importance | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    """One model on one table under one set of settings. It holds no input rows.

    Its bytes include each row's prediction, so keep them beside the snapshot. The tables of
    ``importance_frame``, ``curve_frame`` and ``score_frame`` hold nothing per row.

    Attributes:
        data: A digest of the table's length, labels, weights and segments.
        columns: A digest of each of the table's columns.
        dtypes: The kind of value that the model expects in each feature, where it says.
        path: How the predictions were computed, such as ``"trees"`` or ``"black box"``.
        segments: By name, such as ``"region = north"``.
        small_segments: The row counts of segments that were too small to measure.
        regions: Mean predictions in ranges and levels of features, alone and in pairs.
        extras: Optional measures by name, each a tree of plain data and arrays.
    """

    settings: Settings
    seed: int
    data: str
    columns: dict[str, str]
    features: tuple[str, ...]
    dtypes: dict[str, str]
    task: str
    scale: str
    outputs: tuple[str, ...]
    path: str
    overall: Measures
    predictions: Floats
    regions: Regions
    segments: dict[str, Measures] = field(default_factory=dict)
    small_segments: dict[str, int] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    method_version: int = METHOD_VERSION

    @property
    def origin(self) -> dict[str, Any]:
        """How, and on what, this was measured."""
        return {
            "method versions": self.method_version,
            "settings": self.settings.digest(),
            "seeds": self.seed,
            "rows, labels, weights or segments": self.data,
            "columns": self.columns,
        }

    @property
    def basis(self) -> str:
        """A digest that is equal for profiles measured in the same way on the same table."""
        return digest_of(self.origin)

    def differs_from(self, origin: Mapping[str, Any]) -> str | None:
        """What rules out a comparison with measures of another origin, if anything does.

        Either table may have columns that the other lacks, as when a version adds a feature.
        """
        for part, own in self.origin.items():
            if part != "columns" and origin[part] != own:
                return part
        shared = sorted(self.columns.keys() & origin["columns"].keys())
        changed = [name for name in shared if self.columns[name] != origin["columns"][name]]
        if changed:
            return f"values of {listing(changed)}"
        return None if shared else "columns"

    @property
    def rows(self) -> int:
        return self.overall.rows

    @property
    def metric(self) -> str | None:
        return self.overall.importance.metric if self.overall.importance else None

    @property
    def score(self) -> float | None:
        return self.overall.importance.score if self.overall.importance else None

    def measures(self, segment: str | None = None) -> Measures:
        return self.overall if segment is None else self.segments[segment]

    def importance_frame(self, segment: str | None = None) -> pd.DataFrame:
        """``feature, mean, std, lower, upper, reliance``, the most important first.

        Without labels there is only ``reliance``, and the other numbers are missing.
        """
        measures = self.measures(segment)
        found = measures.importance
        rows = [
            (
                name,
                found.raw[name].mean() if found else np.nan,
                found.raw[name].std(ddof=1) if found else np.nan,
                found.lower[name] if found else np.nan,
                found.upper[name] if found else np.nan,
                measures.reliance[name].mean(),
            )
            for name in self.features
        ]
        table = pd.DataFrame(rows, columns=["feature", "mean", "std", "lower", "upper", "reliance"])
        return table.sort_values(["mean", "reliance"], ascending=False, ignore_index=True)

    def curve_frame(self, segment: str | None = None) -> pd.DataFrame:
        """``method, feature, kind, output, value, effect, lower, upper, count``."""
        rows = [
            (method, name, curve.kind, output, *point)
            for method, curves in self.measures(segment).curves.items()
            for name, curve in curves.items()
            for at, output in enumerate(self.outputs)
            for point in zip(
                curve.values,
                curve.effect[:, at],
                curve.lower[:, at],
                curve.upper[:, at],
                curve.count,
                strict=True,
            )
        ]
        names = ["method", "feature", "kind", "output", "value", "effect", "lower", "upper"]
        return pd.DataFrame(rows, columns=[*names, "count"])

    def score_frame(self) -> pd.DataFrame:
        """``segment, rows, metric, score``: the whole table (no segment), then each segment."""
        rows: list[tuple[str | None, int, str | None, float | None]] = [
            (name, part.rows, self.metric, part.importance.score if part.importance else None)
            for name, part in [(None, self.overall), *self.segments.items()]
        ]
        rows += [(name, count, self.metric, None) for name, count in self.small_segments.items()]
        return pd.DataFrame(rows, columns=["segment", "rows", "metric", "score"])

    def to_frame(self) -> pd.DataFrame:
        return self.importance_frame()

    def to_bytes(self) -> bytes:
        """A zip of JSON and one array of numbers. Equal profiles give equal bytes."""
        arrays: list[Floats] = [np.empty(0)]

        def plain(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                arrays.append(value.ravel())
                return {"$shape": [int(size) for size in value.shape]}
            return value.to_dict() if isinstance(value, Settings) else vars(value)

        text = json.dumps({"format": FORMAT, **vars(self)}, default=plain)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo("profile.json"), text, zipfile.ZIP_DEFLATED)
            numbers = np.concatenate(arrays).astype("<f8").tobytes()
            archive.writestr(zipfile.ZipInfo("numbers.f8"), numbers)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                text = archive.read("profile.json")
                fields_of(json.loads(text), "profile", FORMAT)
                numbers = io.BytesIO(archive.read("numbers.f8"))
        except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
            raise InputError("This is not an intact profile. Compute it again.") from error

        def with_arrays(node: dict[str, Any]) -> Any:
            if list(node) != ["$shape"] or not isinstance(node["$shape"], list):
                return node
            size = 8 * int(np.prod(node["$shape"]))
            return np.frombuffer(numbers.read(size), "<f8").reshape(node["$shape"])

        stored = fields_of(json.loads(text, object_hook=with_arrays), "profile", FORMAT)
        stored.update(
            settings=Settings.from_dict(stored["settings"]),
            features=tuple(stored["features"]),
            outputs=tuple(stored["outputs"]),
            regions=Regions(**stored["regions"]),
            overall=_measures(stored["overall"]),
            segments={name: _measures(part) for name, part in stored["segments"].items()},
        )
        return cls(**stored)


def _measures(stored: Mapping[str, Any]) -> Measures:
    curves = {
        method: {name: Effect(**curve) for name, curve in by_feature.items()}
        for method, by_feature in stored["curves"].items()
    }
    importance = Importance(**stored["importance"]) if stored["importance"] else None
    return Measures(**{**stored, "curves": curves, "importance": importance})
