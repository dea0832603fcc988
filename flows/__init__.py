"""Prefect flows, the command line and the demo."""

from whydrift.monitoring import telemetry

telemetry.switch_off()
