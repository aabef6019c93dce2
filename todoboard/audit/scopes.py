"""The types of rule. A rule's type is its scope: what it reads, and so when the server must run it again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from todoboard.audit.calls.facts import Facts
from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement
from todoboard.audit.timeline import CallRecord, Timeline
from todoboard.plans.plan import Plan, Step

LATEST_CALLS = 40
"""How many calls a `LatestCallsRule` is given."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One kind of finding. A plain `Rule` has no scope: a log entry raises its findings."""

    kind: str
    """Stored, and public in the API and in `--fail-on`."""
    label: str
    """Names the kind in filters."""
    second_look: bool = False
    """Whether an agent that is about to stop is told of it."""


@dataclass(frozen=True, kw_only=True)
class TickedStepRule(Rule):
    """Judges a step that was marked as completed, from the calls up to that moment."""

    judge: Callable[[Evidence], Judgement | None]
    unless: tuple[str, ...] = ()
    """Kinds of finding, earlier in `RULES`, that would make this one redundant on the same step."""


@dataclass(frozen=True, kw_only=True)
class DroppedStepRule(Rule):
    """Judges a step that left the plan unfinished, given when it left."""

    judge: Callable[[Step, datetime, Timeline], Judgement | None]


@dataclass(frozen=True, kw_only=True)
class LatestCallsRule(Rule):
    """Reads an agent's latest finished calls, newest first. Its finding lasts only while those calls bear it out."""

    find: Callable[[Sequence[CallRecord]], Finding | None]
    is_triggered_by: Callable[[Facts], bool]
    """Whether this call can raise the finding. Other calls are spared the query."""
    keeps_watching: Callable[[Sequence[CallRecord]], bool]
    """Whether any call at all could now raise or clear the finding. It must be true while there is one."""


@dataclass(frozen=True, kw_only=True)
class SessionEndRule(Rule):
    """Reads the plan of a top-level session that has ended. A resume clears its finding."""

    find: Callable[[Plan], Finding | None]
