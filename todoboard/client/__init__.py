"""Everything that runs on an agent's machine.

The hook imports this package on every tool call, so this file imports nothing.
"""
