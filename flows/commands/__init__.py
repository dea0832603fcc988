"""One module per command. Each imports what is heavy inside the command, to keep --help quick."""

# In the order of --help. A module has a function `command`, or a Typer `app` of subcommands.
COMMANDS: tuple[str, ...] = (
    "demo",
    "freeze",
    "check",
    "run",
    "watch",
    "drift",
    "history",
    "explain",
    "calibrate",
    "thresholds",
    "approve",
    "waive",
    "alerts",
    "report",
    "overview",
    "verify",
)
