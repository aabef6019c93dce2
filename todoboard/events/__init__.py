"""The few events that every agent format becomes.

The hook imports `cleaning` and `redaction` on every tool call, so this file imports nothing.
"""
