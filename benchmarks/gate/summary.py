"""The benchmark's results as Markdown tables."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.gate.judging import CALIBRATED, DEFAULTS

KINDS = ("harmless", "gross", "subtle")


def rate(hits: pd.Series) -> str:
    """A share with its 95% Wilson interval."""
    if hits.empty:
        return ""
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{hits.astype(bool).mean():.1%} ({100 * low:.1f}-{100 * high:.1f})"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def summary(results: pd.DataFrame) -> Iterator[str]:
    counts = results[results.rule == DEFAULTS].kind.value_counts()
    yield ", ".join(f"{counts.get(kind, 0)} {kind}" for kind in KINDS) + " versions."
    header = ["Harmless blocked", "Gross faults blocked", "Subtle faults blocked", "Named first"]
    by_rule = results.groupby("rule", sort=False)
    yield table(["Rule", *header], ([rule, *_rates(part)] for rule, part in by_rule))
    for rule in (CALIBRATED, DEFAULTS):
        own = results[results.rule == rule]
        yield (
            f"{rule}: {rate(own.warned[own.kind == 'harmless'])} of harmless retrains get a "
            f"warning or worse; a block has {own.findings[own.blocked].mean():.1f} findings."
        )
        for column in ("family", "table"):
            yield table([column, *header], ([k, *_rates(part)] for k, part in own.groupby(column)))
    yield table(["At the same rate of false blocks", "Faults missed"], _matched(results))
    faults = results[(results.kind != "harmless") & results.rule.isin([CALIBRATED, DEFAULTS])]
    caught = faults.groupby(["kind", "version", "rule"]).blocked.mean().unstack()
    yield table(
        ["Fault", "Kind", *caught.columns],
        ([name, kind, *(f"{x:.0%}" for x in row)] for (kind, name), row in caught.iterrows()),
    )


def _rates(part: pd.DataFrame) -> list[str]:
    """A fault counts as named if it was blocked and the first finding has its feature."""
    named = part.named[(part.kind != "harmless") & part.blocked].dropna()
    return [*(rate(part.blocked[part.kind == kind]) for kind in KINDS), rate(named)]


def _matched(results: pd.DataFrame) -> Iterator[list[str]]:
    """Each usual rule with the limit, chosen in hindsight, that blocks 1%, or as many as we do."""
    ours = results[results.rule == CALIBRATED]
    allowed = max(ours.blocked[ours.kind == "harmless"].mean(), 0.01)
    yield [CALIBRATED, rate(~ours.blocked[ours.kind != "harmless"])]
    for rule, part in results.dropna(subset="value").groupby("rule", sort=False):
        limit = np.quantile(part.value[part.kind == "harmless"], 1 - allowed, method="inverted_cdf")
        yield [f"{rule}: limit moved", rate(part.value[part.kind != "harmless"] <= limit)]
