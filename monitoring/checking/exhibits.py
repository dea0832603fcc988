"""What a check shows in MLflow. It is made of summaries alone, never of rows or predictions."""

import json

import pandas as pd

from whydrift.monitoring.checking.case import Case
from whydrift.monitoring.gate.settings import METHOD_VERSION
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.registry.runs import RunContent, metric_key

_MOST_FEATURE_METRICS = 25


def run_content(case: Case, verdict: Verdict) -> RunContent:
    subject = case.subject
    facts = {
        "model": subject.model,
        "version": subject.version,
        "kind": subject.kind,
        "baseline": subject.baseline_version,
        "snapshot": subject.snapshot,
        "window": subject.window_hash,
        "artifact_sha256": subject.artifact_hash,
    }
    known = {name: str(value) for name, value in facts.items() if value is not None}
    settings = {"seed": subject.seed, "method_version": METHOD_VERSION, **vars(subject.settings)}
    tables = _tables(case, verdict)
    files = {
        "verdict.json": _document(verdict.to_dict()),
        "settings.json": _document(settings),
        **{path: _table(frame) for path, frame in tables.items()},
        **_plots(case, verdict),
    }
    return RunContent(
        name=_run_name(case),
        tags={f"whydrift.{name}": value for name, value in known.items()},
        params=known | settings,
        metrics=_metrics(case, verdict),
        files=files,
        tables=tuple(tables),
        model_id=case.model_id,
        snapshot=subject.snapshot,
    )


def series_plot(table: pd.DataFrame) -> bytes:
    from whydrift.explainers.plots.style import to_png
    from whydrift.monitoring.plots import windows_figure

    return to_png(windows_figure(table))


def _run_name(case: Case) -> str:
    subject = case.subject
    if subject.kind == "window":
        return f"{case.version.label} on fresh data"
    if subject.baseline_version in (None, subject.version):
        return case.version.label
    return f"{case.version.label} against {subject.baseline_version}"


def _tables(case: Case, verdict: Verdict) -> dict[str, pd.DataFrame]:
    tables = {"checks.json": verdict.to_frame()} if verdict.checks else {}
    if case.series is not None:
        tables["windows.json"] = case.series.to_frame()
    if "candidate" in case.profiles:
        for name, method in {"importance": "importance", "curves": "curve"}.items():
            parts = {
                role: getattr(profile, f"{method}_frame")()
                for role, profile in case.profiles.items()
            }
            tables[f"{name}.json"] = pd.concat(parts, names=["role"]).reset_index("role")
    return tables


def _plots(case: Case, verdict: Verdict) -> dict[str, bytes]:
    if case.series is not None:
        return {"windows.png": series_plot(case.series.to_frame())}
    if "candidate" not in case.profiles:
        return {}
    from whydrift.explainers.plots.style import to_png
    from whydrift.monitoring.plots import curves_figure, importance_figure

    number = case.subject.version
    names = (
        f"version {case.subject.baseline_version} (baseline)",
        "candidate" if number is None else f"version {number}",
    )
    shown = case.profiles.get("baseline"), case.profiles["candidate"], verdict
    return {
        "importance.png": to_png(importance_figure(*shown, names=names)),
        "curves.png": to_png(curves_figure(*shown, names=names)),
    }


def _metrics(case: Case, verdict: Verdict) -> dict[str, float]:
    metrics = {"findings": float(len(verdict.findings))}
    for role, profile in case.profiles.items():
        if profile.score is not None:
            metrics["score" if role == "candidate" else "baseline_score"] = profile.score
    leading: set[str] = set()
    if "candidate" in case.profiles:
        top = case.profiles["candidate"].importance_frame().head(_MOST_FEATURE_METRICS)
        leading.update(top["feature"])
        for feature, mean in zip(top["feature"], top["mean"], strict=True):
            metrics[metric_key("importance", feature)] = float(mean)
    for check in verdict.checks:
        if check.value is None or check.segment is not None:
            continue
        if check.feature is None:
            metrics[check.check] = check.value
        elif check.check == "curve_distance" and check.feature in leading:
            metrics[metric_key(check.check, check.feature)] = check.value
    return metrics


def _document(data: object) -> bytes:
    return json.dumps(data, indent=1, allow_nan=False, ensure_ascii=False).encode()


def _table(frame: pd.DataFrame) -> bytes:
    """In the form of ``mlflow.log_table``, which MLflow's pages and ``load_table`` read."""
    return str(frame.to_json(orient="split", index=False, date_format="iso")).encode()
