"""What every command shares: a light start, exit statuses, and text that stays text."""

import os
import subprocess
import sys

import pytest

from tests.support.stores import copy_mlflow_database
from whydrift.flows import console
from whydrift.flows.commands import COMMANDS
from whydrift.monitoring import telemetry, workspace
from whydrift.monitoring.failures import without_secrets


def test_help_loads_no_heavy_library_and_telemetry_is_off_before_any():
    script = (
        "import os, sys; from whydrift.flows import cli; cli.invoke(['--help']); "
        "print(*sys.modules, *os.environ, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env={})
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    seen = set(done.stderr.split())
    assert not seen & {"numpy", "pandas", "mlflow", "prefect", "sqlalchemy", "pydantic"}
    assert seen >= set(telemetry.SWITCHES)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(whydrift, name):
    result = whydrift(name, "--help")
    assert (result.code, result.out.split()[:3]) == (0, ["Usage:", "whydrift", name])


def test_an_unexpected_error_exits_2_and_shows_its_text_only_on_request(whydrift, monkeypatch):
    def breaking():
        raise KeyError("a row of " + "data")

    monkeypatch.setattr(workspace, "read_config", breaking)
    result = whydrift("check", "model", "--json")
    assert (result.code, result.json["status"]) == (2, "error")
    assert "KeyError" in result.err
    assert "a row of data" not in result.out + result.err
    assert "Traceback" not in result.err

    monkeypatch.setenv("WHYDRIFT_DEBUG", "1")
    assert "a row of data" in whydrift("check", "model").err


def test_a_bad_variable_is_named(whydrift, monkeypatch):
    monkeypatch.setenv("WHYDRIFT_SETTINGS", "repeats=3")
    result = whydrift("check", "model")
    assert result.code == 2
    assert "WHYDRIFT_SETTINGS" in result.err


@pytest.mark.parametrize("arguments", [["check", "loans"], ["run"], ["history", "loans"]])
def test_models_in_mlflows_default_store_get_a_hint(
    workspace, whydrift, empty_mlflow_database, tmp_path, monkeypatch, arguments
):
    copy_mlflow_database(empty_mlflow_database, tmp_path)
    monkeypatch.chdir(tmp_path)
    result = whydrift(*arguments)
    assert result.code == 2
    assert f"MLFLOW_TRACKING_URI=sqlite:///{tmp_path}/mlflow.db" in result.err


def test_markup_and_escapes_are_shown_as_spelled(capsys):
    name = "[red]:smile:[/nothing]\x1b[2J"
    console.show(name, console.table([name], [[name]]), console.facts([(name, name)]))
    shown = capsys.readouterr().out
    assert shown.count("[red]:smile:[/nothing]\\x1b[2J") == 5
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss/word@host/path", "https://host/path"),
        ("https://token@host/path?key=k", "https://host/path"),
        ("https://me:pass?word@host/path", "https://..."),
        ("postgresql://host/db?user=me@server&password=secret", "postgresql://..."),
        ("sqlite:////home/me@work/mlflow.db?timeout=9", "sqlite:////home/me@work/mlflow.db"),
    ],
)
def test_secrets_leave_urls(url, shown):
    assert without_secrets(url) == shown


def test_a_name_that_the_terminal_cannot_spell_changes_no_exit_status():
    command = ["thresholds", "set", "reversal", "--fail", "0.5", "--reason", "신용"]
    done = subprocess.run(
        [sys.executable, "-c", "from whydrift.flows.cli import main; main()", *command],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert (done.returncode, "신용".encode("unicode_escape") in done.stdout) == (0, True)
