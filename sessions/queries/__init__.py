"""Reads that more than one caller needs. None checks access: callers pass what `sessions.access` allows."""
