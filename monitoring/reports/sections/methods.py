"""How it was measured, and by which limits it was judged."""

from collections.abc import Iterator, Mapping
from typing import Any

from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.plots.curves import explained
from whydrift.monitoring.reports import glossary, words
from whydrift.monitoring.reports.document import Block, Heading, Notice, Text, facts, table
from whydrift.monitoring.reports.dossier import Dossier


def methods(d: Dossier) -> Iterator[Block]:
    profile, settings = d.candidate, d.subject.settings
    used = [
        glossary.CURVES[name]
        for name in (profile.overall.curves if profile else ())
        if name in glossary.CURVES
    ]
    used += [glossary.GROUPS] * d.is_comparison
    used += [glossary.EXTRAS[name] for name in settings.extras if name in glossary.EXTRAS]
    if d.is_fresh or profile:
        yield table(
            {"Method": "name", "Why it is used": "prose", "Where it misleads": "prose"},
            glossary.FRESH if d.is_fresh else [glossary.IMPORTANCE, *used],
        )
    else:
        yield Text("No measurements of this version are at hand. These settings were in force.")
    yield Heading("Settings")
    rows = f"all, or a seeded sample of {settings.max_rows:,} if there are more"
    if profile:
        rows = f"{profile.rows:,}"
        if d.snapshot and d.snapshot.row_count > profile.rows:
            rows += f", a seeded sample of the {d.snapshot.row_count:,}"
    yield facts(
        ("Explained", explained(profile))
        if profile
        else ("Scale", settings.scale or "probabilities for classes, else the predicted value"),
        None if settings.positive is None else ("Positive class", str(settings.positive)),
        ("Classes", words.listed(profile.outputs, 30)) if profile and profile.outputs[1:] else None,
        ("Score", f"{settings.metric}, by its scikit-learn name") if settings.metric else None,
        ("Rows measured", rows),
        ("Background", "the snapshot's own rows; no other reference data is used"),
        None if d.is_fresh else ("Grid", f"up to {settings.bins} bins of equal row counts"),
        None if d.is_fresh else ("Repeats", f"{settings.repeats} shuffles of each feature"),
        _shapley(profile) if profile else None,
        ("Further measures", ", ".join(settings.extras)) if settings.extras else None,
        ("Seed", str(d.subject.seed)),
        ("Prediction path", profile.path) if profile else None,
        ("Method version", d.stored.method_version),
        ("Libraries", ", ".join(map(" ".join, d.evidence.libraries.items()))),
    )


def _shapley(profile: Profile) -> tuple[str, str] | None:
    found = profile.extras.get("shap") or profile.extras.get("reasons")
    if not isinstance(found, dict):
        return None
    rows = words.count(len(found["predictions"]), "row")
    background = "against a seeded sample of the snapshot"
    return "SHAP values", f"interventional, of {rows}, on the {found['scale']}, {background}"


def thresholds(d: Dossier) -> Iterator[Block]:
    policy = d.subject.policy
    if not d.verdict.checks:
        yield Text("The check stopped before any limit was applied.")
        return
    yield Text(
        "These limits were fixed before the check, and stored with its verdict. Going past the "
        "first warns; going past the second blocks. An adaptive limit is a floor: it widens to "
        "what harmless retraining or sampling would cause, and the appendix has each as applied."
    )
    if changed := [
        row for row in d.record.thresholds.history(d.stored.model) if row.entry > d.stored.entry
    ]:
        yield Notice(
            "note",
            f"The thresholds have had {words.count(len(changed), 'change')} since, which played no "
            f"part in this verdict. The last was by {words.signed(changed[-1])}.",
        )

    yield Heading("Set by people")
    if policy.thresholds:
        yield table(
            {"Check": "name", "For": "name", "Limits": "prose", "Set by": "prose", "Why": "prose"},
            (
                [
                    row.check_name,
                    row.feature or ("this model" if row.model else "all models"),
                    _limits(row.check_name, {"warn": row.warn, "fail": row.fail, **row.options}),
                    f"{words.signed(row)} (entry {row.entry})",
                    row.reason,
                ]
                for row in policy.thresholds
            ),
        )
    else:
        yield Text("None: only the defaults below applied.")

    if d.is_comparison:
        yield Heading("Calibration")
        yield Text(_calibration(d))

    release = d.evidence.libraries.get("whydrift", "")
    yield Heading(f"Defaults of whydrift {release}".strip())
    run = {check.check for check in d.verdict.checks}
    replaced = {row.check_name for row in policy.thresholds if row.feature is None}
    yield table(
        {"Check": "name", "What it measures": "prose", "Limits": "text"},
        (
            [
                rule["check"],
                words.description(rule["check"]),
                "replaced above" if rule["check"] in replaced else _limits(rule["check"], rule),
            ]
            for rule in policy.defaults
            if rule["check"] in run
        ),
    )


def _calibration(d: Dossier) -> str:
    stored = d.subject.policy.calibration
    if stored is None:
        return "None. The noise of retraining was estimated, not learned from known-good versions."
    source = f"versions {words.listed(stored.versions, 30)}" if stored.versions else "refits"
    applied = "" if d.verdict.calibrated else " It did not apply to this verdict."
    return (
        f"The noise of retraining was learned from {source} by {words.signed(stored)} (entry "
        f"{stored.entry}). Reason: {words.sentence(stored.reason)}{applied}"
    )


def _limits(check: str, rule: Mapping[str, Any]) -> str:
    side = CHECKS[check].bad if check in CHECKS else "past"
    limits = [
        f"{verb} {side} {words.measure(rule[key], 12)}"
        for key, verb in (("warn", "warns"), ("fail", "blocks"))
        if rule.get(key) is not None
    ]
    options = [
        name if value is True else f"{name}: {value}"
        for name, value in rule.items()
        if name not in ("check", "feature", "warn", "fail") and value is not None
        if value is not False
    ]
    text = ", ".join(limits) or "turned off"
    return f"{text}\n({', '.join(options)})" if options else text
