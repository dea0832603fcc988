"""Logging a report to its MLflow run.

Opening MLflow takes as long as drawing a report, so a child process does it meanwhile.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from whydrift.monitoring.failures import DEBUG_HINT, debugging, describe
from whydrift.monitoring.workspace import Workspace

RUN_ARTIFACT = "report.html"
_ENDING = b"</html>"


@contextmanager
def uploader(workspace: Workspace, run_id: str) -> Iterator[Callable[[bytes], str]]:
    """Yields a function that logs a page, and returns what went wrong if anything did."""
    if "mlflow" in sys.modules:
        yield lambda html: _upload(workspace, run_id, lambda: html)
        return
    config = workspace.config
    settings = {
        "WHYDRIFT_HOME": str(config.home),
        "MLFLOW_TRACKING_URI": config.mlflow_uri,
        "MLFLOW_REGISTRY_URI": config.mlflow_registry_uri,
    }
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, run_id],
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if debugging() else subprocess.DEVNULL,
    ) as child:
        try:
            yield partial(_hand_over, child)
        finally:
            child.kill()


def _hand_over(child: "subprocess.Popen[bytes]", html: bytes) -> str:
    said = child.communicate(html)[0].decode(errors="replace").strip()
    return (said or DEBUG_HINT) if child.returncode else ""


def _upload(workspace: Workspace, run_id: str, page: Callable[[], bytes]) -> str:
    try:
        with workspace.registry.connection.client() as client:
            html = page()
            if not html.rstrip().endswith(_ENDING):  # the parent died while it was writing
                return "The page was cut short."
            client.log_text(run_id, html.decode(), RUN_ARTIFACT)
    except Exception as error:  # each artifact store has errors of its own
        return describe(error)
    return ""


if __name__ == "__main__":
    gc.disable()  # all that this short process makes stays alive
    problem = _upload(Workspace(), sys.argv[1], sys.stdin.buffer.read)
    print(problem)
    gc.freeze()
    sys.exit(bool(problem))
