"""Kills, full disks and races, after which the record must be as if nothing had happened."""
