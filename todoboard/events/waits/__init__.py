"""Waits: the periods in which an agent needs a person, computed from a session's events.

`wait` is the record, `matching` finds the call that a wait is about, and `tracker` opens and ends waits.
"""
