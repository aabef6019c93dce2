"""OpenTelemetry traces: `decoding` gives spans, a module per convention reads them, and `mapping` makes events."""
