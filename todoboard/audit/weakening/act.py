"""One act of weakening, as the rule reports it."""

from typing import NamedTuple

from todoboard.audit.timeline import CallRecord, Weakening


class Act(NamedTuple):
    span: Weakening
    title: str
    message: str
    evidence: tuple[CallRecord, ...]
    stands: bool
    """It was neither excused nor undone, so it is a finding."""
