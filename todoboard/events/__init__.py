"""The event types that every agent's format is converted to, and pure functions over them.

The hook imports `cleaning` and `redaction` on every tool call, so this file imports nothing.
"""
