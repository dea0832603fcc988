"""The ``whydrift`` command: exit 0 for a pass, 1 for a failed verdict, 2 for all else."""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NoReturn, TextIO

import typer

from whydrift.flows import console
from whydrift.flows.commands import COMMANDS
from whydrift.monitoring.failures import debugging, describe

NOT_EVALUATED = 2


def main() -> NoReturn:
    """Run as a process."""
    # Start-up makes a million objects that all stay alive; looking among them for garbage
    # would take a fifth of a check's time, and as much again at exit.
    gc.set_threshold(500_000)
    if not debugging():
        logging.disable(logging.CRITICAL)
        warnings.showwarning = lambda *args, **kwargs: None
    if isinstance(sys.stdout, TextIOWrapper):  # a name that it cannot spell must not block a pass
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    code = invoke(arguments, _take_stdout() if _wants_json(arguments) else sys.stdout)
    gc.freeze()
    sys.exit(code)


def invoke(arguments: Sequence[str], stdout: TextIO | None = None) -> int:
    """Run one command in this process, and return its exit status."""
    if not _wants_json(arguments):
        return _run(arguments)[0]
    with console.reserve_stdout(stdout or sys.stdout) as reservation:
        code, problem = _run(arguments)
        if problem and not reservation.used:
            console.emit_json({"status": "error", "error": problem})
    return code


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in COMMANDS:
        module = import_module(f"whydrift.flows.commands.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            summary = module.command.__doc__.partition("\n")[0]  # or it would be cut short
            app.command(name, short_help=summary)(module.command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        console.show(f"whydrift {version('whydrift')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Does this model still predict for the same reasons?

    Exit status: 0 pass or warn, 1 fail, 2 could not be evaluated or bad use.
    """


def _run(arguments: Sequence[str]) -> tuple[int, str | None]:
    command = typer.main.get_command(build())
    try:
        code = command.main(list(arguments) or ["--help"], "whydrift", standalone_mode=False)
    except typer.TyperException as error:
        problem = f"{error.format_message()}\nAdd --help to see how the command is used."
    except (Exception, SystemExit) as error:  # a model that calls exit() must not set our status
        if isinstance(error.__context__, BrokenPipeError):  # the reader left, as `head` does
            return NOT_EVALUATED, None
        problem = describe(error)
    else:
        return code or 0, None
    console.note(f"Error: {problem}", "red")
    return NOT_EVALUATED, problem


def _take_stdout() -> TextIO:
    """Move standard output out of the reach of C libraries and child processes."""
    ours = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return ours


def _wants_json(arguments: Sequence[str]) -> bool:
    return "--json" in arguments and "--help" not in arguments
