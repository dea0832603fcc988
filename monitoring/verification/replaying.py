"""Does a recorded verdict follow from its models, snapshot and policy?"""

import math

from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.settings import METHOD_VERSION
from whydrift.monitoring.gate.verdict import CheckResult, Verdict
from whydrift.monitoring.record import schema
from whydrift.monitoring.record.verdicts import column_status
from whydrift.monitoring.verification.problems import Problem
from whydrift.monitoring.workspace import Workspace

# Another machine's arithmetic moves the last digits; limits have two or three.
TOLERANCE = 1e-6


def verify_by_replay(workspace: Workspace, entry: int) -> list[Problem]:
    """Measure and judge afresh, and list where the outcome differs from the record's."""
    from whydrift.monitoring.checking import replay

    recorded = workspace.record.verdicts.load(entry)
    if recorded.stored.method_version != METHOD_VERSION:
        release = recorded.evidence.libraries.get("whydrift", "of that time")
        raise InputError(f"Entry {entry} used other methods. Replay it with whydrift {release}.")
    replayed = replay(workspace, recorded)
    found = differences(recorded.verdict, replayed)
    # Checks and queries read the status column, which a forged row need not keep in step.
    column = column_status(recorded.subject, replayed)
    if not found and recorded.stored.status != column:
        found = [f"its status is {recorded.stored.status}, and a replay gives {column}"]
    return [Problem(entry, schema.verdicts.name, difference) for difference in found]


def differences(recorded: Verdict, replayed: Verdict) -> list[str]:
    """In words, the status first."""
    found = []
    if recorded.status != replayed.status:
        found.append(f"the verdict was {recorded.status}, and a replay gives {replayed.status}")
    causes = [[(one.check, one.feature) for one in v.findings] for v in (recorded, replayed)]
    if causes[0] != causes[1]:
        found.append("a replay gives other findings")
    then, now = ({_name(check): check for check in v.checks} for v in (recorded, replayed))
    for name in then | now:
        if not _agree(then.get(name), now.get(name)):
            outcomes = _outcome(then.get(name)), _outcome(now.get(name))
            found.append(f"{name} was {outcomes[0]}, and a replay gives {outcomes[1]}")
    return found


def _name(check: CheckResult) -> str:
    return ", ".join(filter(None, [check.check, check.feature, check.segment]))


def _outcome(check: CheckResult | None) -> str:
    if check is None:
        return "absent"
    return check.status if check.value is None else f"{check.status} at {check.value:.7g}"


def _agree(then: CheckResult | None, now: CheckResult | None) -> bool:
    if then is None or now is None or then.status != now.status:
        return False
    if then.value is None or now.value is None:
        return then.value == now.value
    return math.isclose(then.value, now.value, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
