"""The sections of a report. Each turns a dossier into blocks."""
