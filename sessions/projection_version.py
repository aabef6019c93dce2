"""Apart from `sessions.projections`, so that a start can find outdated sessions without importing every stage."""

VERSION = 2
"""Raise it, once a release, when the same log would now project differently. Older sessions are then rebuilt."""
