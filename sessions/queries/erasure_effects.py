"""Compares a session's plans, findings and reviews before and after an erasure.

Steps and findings are named after their text, so cutting a secret out renames them. The comparison finds the new names
for the reviews that refer to them, and lists what could not be kept.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from django.db.models import Q

from sessions.log_entries.erasure import Anchors
from sessions.models import AgentSession, Comment, Finding, PlanStep, Proposal, Ruling, SecondLook
from sessions.queries.verdicts import VerdictStatus, verdict_statuses
from todoboard.events.excising import excised
from todoboard.plans.content import BoundStep, PlanContent, wording_of

Row = TypeVar("Row")


@dataclass(frozen=True)
class Holdings:
    """What a session and its subagents hold at one moment, as far as an erasure can disturb it."""

    outcome: str
    steps: list[PlanStep]
    proposals: list[Proposal]
    findings: list[Finding]
    statuses: dict[int, VerdictStatus]
    comments: list[Comment]
    rulings: list[Ruling]
    """Those that apply."""
    second_looks: list[SecondLook]

    @classmethod
    def of(cls, root_id: int) -> Self:
        agents = {each.pk: each for each in AgentSession.objects.filter(Q(pk=root_id) | Q(parent=root_id))}
        theirs = Q(session__in=AgentSession.objects.filter(Q(pk=root_id) | Q(parent=root_id)))
        return cls(
            agents[root_id].outcome.state,
            list(PlanStep.objects.filter(theirs)),
            list(Proposal.objects.filter(theirs).order_by("at", "seq")),
            list(Finding.objects.filter(root=root_id, kind__in=Finding.KINDS).order_by("at", "pk")),
            verdict_statuses(agents.values()),
            list(Comment.objects.filter(root=root_id)),
            [row for row in Ruling.objects.with_outdated().filter(theirs).select_related("record") if not row.outdated],
            list(SecondLook.objects.filter(theirs).select_related("record")),
        )


@dataclass(frozen=True)
class Effects:
    """The difference that an erasure made. `secret` is the text that it cut out, if it was of a text."""

    before: Holdings
    after: Holdings
    secret: str = ""

    def anchors(self) -> Anchors:
        """What each review refers to now, where that has another name."""
        steps, findings = self._steps, self._findings
        on_findings: list[Ruling | SecondLook] = [*self.before.rulings, *self.before.second_looks]
        return Anchors(
            comments={
                row.seq: step.step_id
                for row in self.before.comments
                if (step := steps.get((row.session_id, row.step_id))) and step.step_id != row.step_id
            },
            findings={
                row.record.seq: (found.finding_id, found.basis)
                for row in on_findings
                if (found := findings.get((row.session_id, row.finding_id)))
            },
            verdicts={
                status.verdict.record.seq: content
                for status in self.before.statuses.values()
                if (content := self._content(status)) != status.verdict.content
            },
        )

    def losses(self) -> Iterator[str]:
        """Say what is gone, a sentence for each thing. `after` must be from after the anchors were applied."""
        for row in self.before.steps:
            if (row.session_id, row.step_id) not in self._steps:
                yield f"The step “{self._cut(str(row))}” leaves the plan, or reads as it did at another time."
        for proposal in self.before.proposals:
            if proposal.text and proposal.digest not in self._digests:
                yield f"The written plan “{self._cut(str(proposal))}” goes."
        for finding in self.before.findings:
            if (finding.session_id, finding.finding_id) not in self._findings:
                yield f"The finding “{finding.title}” goes or changes: {self._cut(finding.message)}"
        for pk, status in self.after.statuses.items():
            if status.is_outdated and not self.before.statuses[pk].is_outdated:
                yield f"The verdict “{status.verdict}” becomes outdated."
        if self.before.outcome != self.after.outcome:
            was, becomes = (each.outcome.replace("_", " ") for each in (self.before, self.after))
            yield f"The outcome changes from “{was}” to “{becomes}”."

    def _content(self, status: VerdictStatus) -> PlanContent:
        content, pk = status.verdict.content, status.verdict.session_id
        # Erasing a later change must not make the verdict look as if it covered the plan that the agent has.
        if status.is_outdated and not self.after.statuses[pk].is_outdated:
            return content.model_copy(update={"is_overtaken": True})
        wordings = {row.step_id: wording_of(str(row)) for row in self.before.steps if row.session_id == pk}

        def renamed(bound: BoundStep) -> BoundStep:
            if (row := self._steps.get((pk, bound.id))) is None:
                return bound
            wording = wording_of(str(row)) if wordings[bound.id] == bound.wording else bound.wording
            return bound.model_copy(update={"id": row.step_id, "wording": wording})

        prose = content.prose if status.is_rewritten else self._digests.get(content.prose or "", content.prose)
        return content.model_copy(update={"steps": tuple(map(renamed, content.steps)), "prose": prose})

    @cached_property
    def _steps(self) -> dict[tuple[int, str], PlanStep]:
        pairs = _paired(self.before.steps, self.after.steps, lambda row: (row.session_id, self._cut(str(row))))
        return {(old.session_id, old.step_id): new for old, new in pairs}

    @cached_property
    def _findings(self) -> dict[tuple[int, str], Finding]:
        def likeness(row: Finding) -> Hashable:
            return row.session_id, row.kind, row.at, tuple(row.calls), self._cut(row.todo)

        pairs = _paired(self.before.findings, self.after.findings, likeness)
        return {(old.session_id, old.finding_id): new for old, new in pairs}

    @cached_property
    def _digests(self) -> dict[str, str]:
        pairs = _paired(self.before.proposals, self.after.proposals, lambda row: (row.session_id, self._cut(row.text)))
        return {old.digest: new.digest for old, new in pairs if old.text}

    def _cut(self, text: str) -> str:
        return str(excised(text, self.secret)) if self.secret else text


def _paired(old: Iterable[Row], new: Iterable[Row], likeness: Callable[[Row], Hashable]) -> Iterator[tuple[Row, Row]]:
    """Pair the rows that are alike, in their order."""
    unpaired = defaultdict(list)
    for row in new:
        unpaired[likeness(row)].append(row)
    for row in old:
        if alike := unpaired[likeness(row)]:
            yield row, alike.pop(0)
