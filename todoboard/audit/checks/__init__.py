"""Recognises checks (tests, lint, type checks, builds, formatters) in commands, and their outcomes in output."""
