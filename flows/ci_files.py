"""A verdict in the forms that CI systems show: JUnit XML and Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from whydrift.flows import console, views
from whydrift.monitoring.checking.case import Outcome

_MOST_FINDINGS = 30
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class _TestCase:
    """``result`` is JUnit's word for it, or None for a pass."""

    name: str
    result: str | None
    message: str = ""


@dataclass(frozen=True)
class CiFiles:
    """The files that were asked for. With ``strict``, warnings are failures."""

    model: str
    junit: Path | None
    summary: Path | None
    strict: bool

    def write(self, outcome: Outcome) -> None:
        cases = _test_cases(outcome, self.strict)
        self._write(_junit(outcome.title, cases), markdown(outcome, strict=self.strict))

    def write_error(self, problem: str) -> None:
        """Without this, the files of an earlier pass could be shown for a check that broke."""
        title = f"### ERROR: {literal(self.model)} could not be evaluated"
        cases = [_TestCase("verdict", "error", problem)]
        self._write(_junit(self.model, cases), f"{title}\n\n{literal(problem)}\n")

    def _write(self, junit: str, summary: str) -> None:
        for path, content in ((self.junit, junit), (self.summary, summary)):
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content, encoding="utf-8")


def markdown(outcome: Outcome, *, strict: bool = False) -> str:
    """A summary for a pull request, or for a Prefect artifact."""
    findings = outcome.verdict.findings
    parts = [f"### {outcome.status.upper()}: {literal(views.headline(outcome, strict=strict))}"]
    if findings:
        rows = [
            (f.status, literal(f.message), f.check, _plain(f.value), _plain(f.threshold))
            for f in findings[:_MOST_FINDINGS]
        ]
        parts.append(_markdown_table(("Status", "Finding", "Check", "Value", "Limit"), rows))
        if len(findings) > _MOST_FINDINGS:
            parts.append(f"And {len(findings) - _MOST_FINDINGS:,} more.")
        parts.append(f"**Next:** {findings[0].next_step}")
    url = outcome.evidence.run_url
    parts.append(
        "\n".join(
            f"- **{label}:** {f'<{value}>' if value == url else literal(value)}"
            for label, value in views.facts(outcome)
        )
    )
    return "\n\n".join(parts) + "\n"


def literal(value: str) -> str:
    """Text that Markdown shows as it is: no emphasis, link, HTML, table cell or mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$#!]", r"\\\g<0>", " ".join(_plain(value).split()))
    # Forges find mentions and bare links after reading escapes, but not across a word joiner.
    return re.sub(r"@|#|:(?=//)|(?<=www)\.", "\\g<0>\u2060", escaped)


def _markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _test_cases(outcome: Outcome, strict: bool) -> list[_TestCase]:
    """The verdict, then each finding, then each kind of check that has none."""
    blocking = {1: "failure", 2: "error"}.get(outcome.exit_status(strict=strict))
    results = {"fail": "failure", "error": "error", "waived": "skipped", "warn": None}
    if strict and blocking:
        results["warn"] = "failure"
    cases = [_TestCase("verdict", blocking, views.headline(outcome, strict=strict))]
    for finding in outcome.verdict.findings:
        name = ": ".join(filter(None, (finding.check, finding.feature, finding.segment)))
        cases.append(
            _TestCase(name, results[finding.status], f"{finding.message}\n{finding.next_step}")
        )
    statuses: dict[str, set[str]] = {}
    for check in outcome.verdict.checks:
        statuses.setdefault(check.check, set()).add(check.status)
    for name, seen in statuses.items():
        if seen <= {"pass", "skipped"}:
            cases.append(_TestCase(name, None if "pass" in seen else "skipped"))
    return cases


def _junit(title: str, cases: Sequence[_TestCase]) -> str:
    results = [case.result for case in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(results.count("failure")),
        "errors": str(results.count("error")),
        "skipped": str(results.count("skipped")),
    }
    root = ElementTree.Element("testsuites", counts, name="whydrift")
    suite = ElementTree.SubElement(root, "testsuite", counts, name=_plain(title))
    for case in cases:
        node = ElementTree.SubElement(
            suite, "testcase", classname=_plain(title), name=_plain(case.name)
        )
        message = _plain(case.message)
        if case.result:
            ElementTree.SubElement(
                node, case.result, message=message.partition("\n")[0]
            ).text = message
        elif message:
            ElementTree.SubElement(node, "system-out").text = message
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document.decode() + "\n"


def _plain(value: object) -> str:
    return _NOT_XML.sub("\ufffd", console.text(value).plain)
