"""The types of rule. A rule's type is its scope: what it reads, and so when the server must run it again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from todoboard.audit.calls.facts import Facts
from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, NoticeKind
from todoboard.audit.replies.claims import Claim
from todoboard.audit.timeline import CallRecord, Timeline, Weakening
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
    is_quiet: bool = False
    """Its findings are in the API and in `todoboard check`, but pages show them as notices and do not count them."""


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


@dataclass(frozen=True, kw_only=True)
class MessageRule(Rule):
    """Judges one of the main agent's replies, given its claims with their verdicts as of that moment."""

    find: Callable[[Sequence[Claim], datetime], Finding | None]


class CallJudgement(NamedTuple):
    findings: tuple[Finding, ...] = ()
    """Notices too."""
    weakenings: tuple[Weakening, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CallRule(Rule):
    """Judges one call from those around it. It reads later calls, and messages, only if it gives a `Weakening`."""

    judge: Callable[[CallRecord, Timeline], CallJudgement]
    suspects: Callable[[Facts], bool]
    """Whether a call is judged at all."""
    may_mend: Callable[[Facts], bool]
    """Whether a call can end an earlier one's weakening."""
    notices: tuple[NoticeKind, ...] = ()
    """The kinds of notice that it gives too."""
