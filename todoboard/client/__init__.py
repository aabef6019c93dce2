"""The client, which runs on an agent's machine: the hook, the spool and its sender, import, and the Python API.

The hook imports this package on every tool call, so this file imports nothing.
"""
