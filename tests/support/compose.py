"""The services of infra/compose.yaml, as plain processes on loopback."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.support.postgres import free_port
from tests.support.processes import program, running, until

INFRA = Path(__file__).parents[2] / "infra"
SERVICES = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]


class Compose:
    """Reads the file as Compose would, with free ports, and ``folder`` for the volumes."""

    def __init__(self, folder, postgres_port, variables):
        self.folder, self.variables = folder, variables
        self.ports = {
            "5432": postgres_port,
            **{port: free_port() for port in ("5000", "4200", "8080")},
        }

    def environment(self, service):
        return {
            name: self._local(value) for name, value in SERVICES[service]["environment"].items()
        }

    def is_healthy(self, service):
        _, name, *arguments = map(self._local, SERVICES[service]["healthcheck"]["test"])
        command = [program(name) if name == "python" else name, *arguments]
        return subprocess.run(command, capture_output=True).returncode == 0

    @contextmanager
    def start(self, service, **more):
        command = [self._local(part) for part in SERVICES[service]["command"]]
        variables = self.environment(service) | more
        with running(command, self.folder / f"{service}.log", variables) as process:
            yield process

    def await_health(self, service, process):
        until(lambda: self.is_healthy(service), process)

    def _local(self, text):
        text = re.sub(r"\b(postgres|mlflow|prefect)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b\d{4}\b", lambda port: str(self.ports.get(port[0], port[0])), text)
        text = re.sub(r"^/data\b", str(self.folder), text)
        return re.sub(r"\$\{(\w+):([-?])([^}]*)\}", self._variable, text)

    def _variable(self, found):
        name, kind, default = found.groups()
        return self.variables[name] if kind == "?" else self.variables.get(name, default)
