"""One agent's audit report: its steps with their verdicts and calls, its findings and its notices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from todoboard.audit.documents import FindingDocument, SessionDocument, SessionSummary, StepDocument, TodoDocument
from todoboard.audit.evidence import calls_for
from todoboard.audit.findings import Finding, Judgement, Verdict
from todoboard.audit.notices import notices_on
from todoboard.audit.outcome.documents import OutcomeDocument
from todoboard.audit.outcome.working_time import Pause, worked_between
from todoboard.audit.replies.claims import Reply
from todoboard.audit.replies.documents import ClaimDocument
from todoboard.audit.rules import FINDING_KINDS
from todoboard.audit.timeline import CallRecord
from todoboard.events.waits.wait import Wait
from todoboard.plans.plan import Plan, Step


@dataclass(frozen=True)
class StepReport:
    step: Step
    judgement: Judgement
    calls: list[CallRecord]
    """The calls made for it, its subagents' too, oldest first."""
    waits: Sequence[Wait] = ()

    @property
    def verdict(self) -> Verdict | None:
        held = {(wait.agent, wait.call_id) for wait in self.waits}
        has_work = any(not call.facts.never_ran and call.ref not in held for call in self.calls)
        return self.judgement.verdict or ("worked_on" if has_work else None)

    @property
    def badge(self) -> str:
        return self.judgement.badge

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for call in self.calls for path in call.facts.files))

    def working_time(self, pauses: Iterable[Pause]) -> timedelta | None:
        began = self.step.started_at or (self.calls[0].at if self.calls else None)
        ended = self.step.finished_at or self.step.departed_at
        return worked_between(began, ended, pauses) if began and ended else None

    def document(self) -> StepDocument:
        return StepDocument(
            **self.step.model_dump(include=set(StepDocument.model_fields)),
            dropped=self.step.dropped,
            verdict=self.verdict,
            badge=self.badge or None,
            calls=[call.call_id for call in self.calls],
            files=self.files,
        )


@dataclass(frozen=True)
class Report:
    plan: Plan
    all_steps: Sequence[Step]
    """Every step that the plan ever held, in the order that they were planned."""
    judgements: Mapping[str, Judgement]
    session_findings: Sequence[Finding]
    """Those that belong to no one step's judgement."""
    records: Sequence[CallRecord]
    """Oldest first."""
    replies: Sequence[Reply] = ()
    """Those that make claims, oldest first."""
    waits: Sequence[Wait] = ()
    """The open ones. A call that waits for permission has done no work yet."""

    @cached_property
    def steps(self) -> dict[str, StepReport]:
        """By step id."""
        return {
            step.id: StepReport(
                step, self.judgements.get(step.id, Judgement()), calls_for(step, self.records), self.waits
            )
            for step in self.all_steps
        }

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for finding in self._stored if not finding.is_notice]

    @cached_property
    def notices(self) -> list[Finding]:
        stored = [finding for finding in self._stored if finding.is_notice]
        return stored + notices_on(self.plan, self.all_steps, self.records)

    def document(
        self,
        summary: SessionSummary,
        outcome: OutcomeDocument,
        subagents: Iterable[SessionDocument] = (),
        branches: Iterable[str] = (),
    ) -> SessionDocument:
        return SessionDocument(
            **dict(summary) | {"outcome": outcome},
            branches=list(branches),
            todos=[TodoDocument.of(step) for step in self.plan.todos],
            steps=[step.document() for step in self.steps.values()],
            claims=ClaimDocument.all_of(self.replies, "passed"),
            pre_existing=ClaimDocument.all_of(self.replies, "pre_existing"),
            findings=[FindingDocument.of(finding) for finding in self.findings],
            notices=[FindingDocument.of(notice) for notice in self.notices],
            subagents=list(subagents),
        )

    @cached_property
    def _stored(self) -> list[Finding]:
        """What the rules found: step by step, and then on the session."""
        of_steps = (self.judgements[step.id].findings for step in self.all_steps if step.id in self.judgements)
        return [finding for group in (*of_steps, self.session_findings) for finding in sorted(group, key=_rule_order)]


def _rule_order(finding: Finding) -> int:
    return len(FINDING_KINDS) if finding.is_notice else FINDING_KINDS.index(finding.kind)
