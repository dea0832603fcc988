"""Keep a populated home of this release, which every later release must open.

python -m tests.homes.write

Run it before a release, and never again for that version. The data is synthetic. MLflow's
store is not whydrift's format, so it is left out.
"""

import io
import json
import logging
import os
import zipfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.applicants import applicants, fit_pipeline
from tests.support.webhook import webhook
from whydrift.flows import cli
from whydrift.monitoring.registry.publishing import publish
from whydrift.monitoring.workspace import Workspace

WHY = ("--reason", "Agreed")
TERMS = ("--owner", "risk", "--until", "2999-01-01", *WHY)
ROLES = ("--target", "outcome", "--segment", "region", "--time", "opened")


def whydrift(*arguments, code=0):
    out = io.StringIO()
    assert cli.invoke([*arguments, "--json"], out) == code, out.getvalue()
    return json.loads(out.getvalue())


def populate():
    """Fill every table of the record, and leave files of every stored format."""
    tables = [applicants(2000, seed) for seed in range(1, 5)]
    tables[-1]["age"] = 98 - tables[-1]["age"]
    with Workspace() as workspace:
        for table in tables:
            publish(workspace.registry, "loans", fit_pipeline(table))
    applicants(700).to_csv("valid.csv", index=False)
    applicants(700, seed=9).assign(age=75).to_csv("fresh.csv", index=False)
    tables[0].to_csv("training.csv", index=False)

    whydrift("freeze", "loans", "valid.csv", *ROLES, "--training", "training.csv")
    whydrift("thresholds", "set", "forbidden_feature", "--feature", "성별", *WHY)
    whydrift("thresholds", "set", "minimum_score", "--model", "loans", "--fail", "0", *WHY)
    whydrift("check", "loans", "--version", "1")
    whydrift("check", "loans", "--version", "2")
    whydrift("calibrate", "loans", "--versions", "1-3")
    finding = whydrift("check", "loans", code=1)["findings"][0]
    waived = ("waive", "loans", "--version", "4", "--check", finding["check"], "--feature", "age")
    whydrift(*waived, *TERMS)
    cli.invoke(["check", "loans", "--json"], io.StringIO())
    whydrift(*waived, "--withdraw", *WHY)
    whydrift("check", "loans", code=1)
    whydrift("drift", "loans", "fresh.csv", "--every", "year", code=1)
    whydrift("alerts", "ack", whydrift("alerts", "list")[0]["id"])
    whydrift("approve", "loans", "--version", "2", *WHY)
    whydrift("thresholds", "export", "thresholds.json")


def main():
    logging.disable(logging.WARNING)
    for name in list(os.environ):
        if name.startswith(("WHYDRIFT_", "MLFLOW_REGISTRY_")):
            del os.environ[name]
    target = Path(__file__).resolve().with_name(f"{version('whydrift')}.zip")
    with TemporaryDirectory() as folder, chdir(folder), webhook() as receiver:
        os.environ.update(
            WHYDRIFT_HOME="home",
            WHYDRIFT_ACTOR="ci",
            WHYDRIFT_SETTINGS='{"bins": 3, "repeats": 3, "min_segment_rows": 240}',  # small files
            WHYDRIFT_ALERT_URLS=receiver.url,
            MLFLOW_TRACKING_URI=f"sqlite:///{folder}/mlflow.db",
        )
        populate()
        with Workspace() as workspace:
            history = workspace.record.verdicts.history()
            expected = {
                "head": str(workspace.record.head()),
                "verdicts": {row.entry: [row.status, row.feature] for row in history},
            }
        kept = ["home/whydrift.db", "home/snapshots/*", "home/profiles/*/*", "thresholds.json"]
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("expected.json", json.dumps(expected, indent=2))
            for path in sorted(path for pattern in kept for path in Path().glob(pattern)):
                archive.writestr(path.as_posix(), path.read_bytes())
    print(f"Wrote {target}, {target.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
