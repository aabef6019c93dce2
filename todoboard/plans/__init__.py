"""Builds a session's plan from its todo tool calls, tracking each step across rewrites of the list."""
