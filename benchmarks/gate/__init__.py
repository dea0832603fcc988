"""How often the gate blocks harmless retrains and planted faults, beside the usual rules."""
