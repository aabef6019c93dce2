"""Parsers that turn agents' transcripts, hook payloads and traces into todoboard's events."""
