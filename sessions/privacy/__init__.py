"""Keeps content out of the logs: redaction patterns, and copies of erased events. `sessions.actions` erases."""
