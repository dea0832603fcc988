"""The files in infra/ and prefect.yaml agree with the product."""

import os
import re
import shlex
from pathlib import Path

import pytest
import yaml
from prefect.flows import load_flow_from_entrypoint

from tests.support.compose import INFRA, SERVICES
from whydrift.flows.checks import check_models
from whydrift.monitoring.config import Config


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_a_ci_template_blocks_a_faulty_version(name, loans, whydrift, tmp_path, monkeypatch):
    text = (INFRA / name).read_text()
    monkeypatch.chdir(tmp_path)
    os.environ.update(MODEL="loans", VERSION="3")
    (arguments,) = re.findall(r"whydrift (check .*)", text)
    assert whydrift(*shlex.split(os.path.expandvars(arguments))).code == 1
    assert all(Path(path).is_file() for path in re.findall(r"gate/\w+\.\w+", text))


def test_every_variable_in_a_template_is_a_setting():
    known = {f"WHYDRIFT_{name.upper()}" for name in Config.model_fields}
    text = "".join(path.read_text() for path in [*INFRA.glob("*.y*ml"), INFRA / "Dockerfile"])
    assert set(re.findall(r"WHYDRIFT_\w+", text)) - known == {"WHYDRIFT_CRON", "WHYDRIFT_SOURCE"}


def test_services_have_health_checks_loopback_ports_and_no_default_password():
    for service in SERVICES.values():
        assert service["healthcheck"]["test"]
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    assert set(re.findall(r"\$\{\w*PASSWORD(..)", str(SERVICES))) == {":?"}


def test_the_work_pool_deployment_names_the_flow_and_its_parameters():
    (deployment,) = yaml.safe_load((INFRA.parent / "prefect.yaml").read_text())["deployments"]
    assert load_flow_from_entrypoint(deployment["entrypoint"]) is check_models
    assert deployment["parameters"].keys() == check_models.parameters.properties.keys()
