"""``whydrift demo``."""

from pathlib import Path
from typing import Annotated

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json


def command(
    data: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Your own table; by default, synthetic loans."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of --data to predict.")
    ] = None,
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the demo keeps all that it makes.")
    ] = Path("whydrift-demo"),
    as_json: Json = False,
) -> None:
    """Train three versions of a model, one of them faulty, and watch the gate at work."""
    from whydrift.flows.demo.isolation import isolated

    if (data is None) != (target is None):
        raise InputError("Give --data and --target together, or neither.")
    with isolated(folder):
        from whydrift.flows.demo import story, telling

        played = story.play(data, target, narrate=console.note if as_json else console.show)
        if as_json:
            console.emit_json(played.to_dict())
        else:
            telling.tell(played)
