"""Snapshots, profiles, comparison and the record."""
