"""The audit's results: findings, notices, and a verdict on each step."""

from collections.abc import Iterable
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict

from todoboard.audit.calls.results import digest
from todoboard.audit.timeline import CallRecord, CallRef
from todoboard.events.shortening import shorten
from todoboard.plans.plan import Step

NoticeKind = Literal[
    "plan_replaced",
    "edited_after_check",
    "stale_plan",
    "several_active",
    "long_plan",
    "churn",
    "started_early",
    "todo_call_failed",
    "lint_suppressed",
    "collision",
    "parallel_edit",
]
Verdict = Literal["proved", "worked_on", "unsupported", "contradicted", "cannot_tell"]

_NOTICE_KINDS = frozenset(get_args(NoticeKind))
_QUOTED_CHARS = 120
_MAX_EVIDENCE = 20


class Finding(BaseModel):
    """A fault that asks for a person's attention or, for a notice, a remark that does not."""

    model_config = ConfigDict(frozen=True)

    id: str
    """Unique among one agent's findings, and the same after a rebuild or a late event."""
    kind: str
    """A rule's kind, or a `NoticeKind`."""
    title: str
    message: str
    """One sentence. Commands in it stand between backticks."""
    todo_id: str | None = None
    todo: str | None = None
    evidence: tuple[CallRef, ...] = ()

    @classmethod
    def of(
        cls,
        kind: str,
        title: str,
        message: str,
        *,
        step: Step | None = None,
        evidence: Iterable[CallRecord] = (),
        key: str | None = None,
    ) -> Self:
        """`key` tells findings of one kind apart. By default it is the step."""
        return cls(
            id=digest(f"{kind}:{step.id if step and key is None else key}"),
            kind=kind,
            title=title,
            message=message,
            todo_id=step and step.id,
            todo=step and step.content,
            evidence=tuple(dict.fromkeys(record.ref for record in evidence))[-_MAX_EVIDENCE:],
        )

    @property
    def is_notice(self) -> bool:
        return self.kind in _NOTICE_KINDS


class Judgement(BaseModel):
    """The audit of one step that was ticked or dropped."""

    model_config = ConfigDict(frozen=True)

    verdict: Verdict | None = None
    badge: str = ""
    """A word or two for the card, such as "3 failed"."""
    findings: tuple[Finding, ...] = ()
    """Notices too."""


def quoted(text: str) -> str:
    return f"“{_shortened(text)}”"


def code(text: str) -> str:
    return "`" + _shortened(text).replace("`", "'") + "`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _shortened(text: str) -> str:
    words = " ".join(text[: _QUOTED_CHARS * 4].split())
    return shorten(words, _QUOTED_CHARS, close_up=True)
