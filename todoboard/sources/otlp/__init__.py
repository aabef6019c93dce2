"""Readers of OpenTelemetry traces.

`decoding` gives spans, a module per convention reads them, and `mapping` makes events. `outline` keeps a trace's shape
between requests, and `placing` finds in it each span's session and agent.
"""
