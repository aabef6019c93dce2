"""Extracts what one tool call did from its input and its result."""
