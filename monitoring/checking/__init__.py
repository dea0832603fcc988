"""The steps of a check, as plain functions that the command line and the flows both run."""
