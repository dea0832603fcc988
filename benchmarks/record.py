"""How long `whydrift verify --chain-only` takes on a synthetic record of 100,000 entries.

python -m benchmarks.record [--url postgresql://...]    # the database must be empty
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.gate.verdict import CheckResult, Finding, Verdict
from whydrift.monitoring.record import Evidence, Record, Subject, open_record, schema
from whydrift.monitoring.record.chain import link

FEATURES = [f"feature_{number}" for number in range(20)]
TARGET_SECONDS = 10


def record_two_checks(record: Record) -> None:
    """A pass, and a failure whose alert is delivered and acknowledged."""
    checks = tuple(
        CheckResult(check=name, feature=feature, status="pass", value=1 / 77, warn=0.1, fail=0.2)
        for name, check in CHECKS.items()
        if not check.declared and check.stage != "window"
        for feature in (FEATURES if check.per_feature else [None])
    )
    findings = tuple(
        Finding(
            check="reversal",
            feature=feature,
            status="fail",
            value=0.3,
            threshold=0.2,
            message=f"{feature}: a higher value used to lower the risk, and now raises it",
            cause="changed_effect",
        )
        for feature in FEATURES[:2]
    )
    record.verdicts.add(Subject(model="loans", version=2), Verdict("pass", (), checks), Evidence())
    failure = Verdict("fail", findings, checks)
    alert = record.verdicts.add(Subject(model="loans", version=3), failure, Evidence()).alert
    assert alert is not None
    record.alerts.address(["slack-0"])
    record.alerts.mark(alert, "slack-0", "delivered")
    record.alerts.acknowledge([alert.id], "mended")


def repeat_until(record: Record, entries: int) -> None:
    """Chain copies of the rows so far, in bulk: one transaction each would take minutes."""
    head = record.head()
    with record.ledger.database.write() as connection:
        rows = [
            (table, dict(row))
            for table in schema.CHAINED
            for row in connection.execute(table.select()).mappings()
        ]
        previous, batch = head.hash, defaultdict(list)
        copies = islice(cycle(rows), entries - head.entry)
        for entry, (table, original) in enumerate(copies, start=head.entry + 1):
            row: dict[str, Any] = {**original, "entry": entry}
            if table is schema.verdicts:
                row["identity"] = f"{entry:064x}"
            previous = link(previous, table.name, row)
            batch[table].append(row)
            batch[schema.chain].append({"entry": entry, "table_name": table.name, "hash": previous})
            if entry % 5000 == 0 or entry == entries:
                while batch:
                    target, values = batch.popitem()
                    connection.execute(target.insert(), values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="by default, a temporary SQLite file")
    parser.add_argument("--entries", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = arguments.url or f"sqlite:///{folder}/record.db"
        with open_record(url, "benchmark") as record:
            if record.head().entry:
                parser.error("that record is in use; give an empty database")
            record_two_checks(record)
            repeat_until(record, arguments.entries)
            verdicts = len(record.verdicts.history())
        command = [Path(sys.executable).with_name("whydrift"), "verify", "--chain-only", "--json"]
        environment = os.environ | {"WHYDRIFT_DATABASE_URL": url, "WHYDRIFT_HOME": folder}
        began, before = time.perf_counter(), os.times()
        answer = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE)
        wall, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
    entries = json.loads(answer.stdout)["checked"]["entries"]
    print(
        f"verify: {entries:,} entries ({verdicts:,} verdicts of {len(FEATURES)} features) in "
        f"{wall:.1f} s, {cpu:.1f} s of CPU; the target for 100,000 is {TARGET_SECONDS} s"
    )


if __name__ == "__main__":
    main()
