"""``whydrift alerts``: see, acknowledge and try out alerts."""

from collections import defaultdict
from dataclasses import asdict
from typing import Annotated, Any

import typer

from whydrift.explainers.errors import InputError
from whydrift.flows import console
from whydrift.flows.commands._options import Json

app = typer.Typer(help="See, acknowledge and try out alerts.", rich_markup_mode=None)


@app.command("list")
def list_(
    model: Annotated[str | None, typer.Option(help="One model; by default every model.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Acknowledged ones too.")] = False,
    as_json: Json = False,
) -> None:
    """Show the open alerts, oldest first, and where each has been sent."""
    from whydrift.monitoring.alerts import title
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        outbox = workspace.record.alerts
        alerts = outbox.history(model) if everything else outbox.open(model)
        closed = outbox.acknowledgements()
        sent: dict[str, dict[str, Any]] = defaultdict(dict)
        for row in outbox.deliveries():
            sent[row.alert][row.receiver] = {"outcome": row.outcome, "detail": row.detail}
    if as_json:
        closings = {alert: asdict(row) for alert, row in closed.items()}
        console.emit_json(
            [
                {**asdict(a), "acknowledged": closings.get(a.id), "deliveries": sent[a.id]}
                for a in alerts
            ]
        )
        return
    for alert in alerts:
        facts: list[tuple[object, object]] = [
            ("Alert", f"{alert.id}, raised {alert.recorded_at:%Y-%m-%d %H:%M} UTC"),
            ("Cause", alert.message),
            ("Next step", alert.next_step),
            ("MLflow run", alert.run_url or alert.run_id),
        ]
        for receiver, state in sent[alert.id].items():
            facts.append((receiver, ": ".join(filter(None, state.values()))))
        if closing := closed.get(alert.id):
            facts.append(("Acknowledged", ": ".join(filter(None, [closing.actor, closing.reason]))))
        headline = console.text(title(alert).removeprefix("whydrift: "), "bold")
        console.show(headline, console.facts(facts), "")
    if not alerts:
        console.show("No alerts." if everything else "No open alerts.")


@app.command()
def ack(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="From `alerts list`.")],
    reason: Annotated[str | None, typer.Option(help="What was done about it.")] = None,
    as_json: Json = False,
) -> None:
    """Close alerts. They stay in the record, and are no longer sent to people."""
    from whydrift.monitoring.workspace import Workspace

    with Workspace() as workspace:
        closed = workspace.record.alerts.acknowledge(ids, reason)
    if as_json:
        console.emit_json([asdict(row) for row in closed])
    else:
        console.show(*(f"Alert {row.alert} is acknowledged by {row.actor}." for row in closed))


@app.command("test")
def try_receivers(as_json: Json = False) -> None:
    """Send a test message to each of WHYDRIFT_ALERT_URLS. Exits 1 unless all take it."""
    from whydrift.monitoring.alerts import Receiver
    from whydrift.monitoring.alerts.receivers import DeliveryError
    from whydrift.monitoring.config import read_config

    config = read_config()
    if not config.receivers:
        raise InputError("No receivers are set. Put Apprise URLs in WHYDRIFT_ALERT_URLS.")
    results: list[dict[str, Any]] = []
    for receiver in map(Receiver, config.receivers):
        detail = None
        try:
            message = f"{config.actor} is testing that alerts arrive here. Nothing is wrong."
            receiver.send("whydrift: a test", message, urgent=False)
        except DeliveryError as error:
            detail = str(error)
        results.append({"receiver": receiver.name, "delivered": not detail, "detail": detail})
    if as_json:
        console.emit_json(results)
    else:
        rows = [
            (number, result["receiver"], result["detail"] or "delivered")
            for number, result in enumerate(results, start=1)
        ]
        console.show(console.table(["URL", "Receiver", "Outcome"], rows))
    if not all(result["delivered"] for result in results):
        raise typer.Exit(1)
