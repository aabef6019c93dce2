"""The outcome and the usage, as the session document gives them."""

from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, Field

from todoboard.audit.changes.documents import CommitDocument, FileDocument
from todoboard.audit.checks.tables import Kind
from todoboard.audit.outcome.model import Outcome, OutcomeState
from todoboard.audit.runs import Result
from todoboard.audit.timeline import CallRecord
from todoboard.pricing.spending import Spending


class CheckDocument(BaseModel):
    check: Kind = Field(description="`any` is a task of no one kind, such as `make ci`.")
    command: str
    result: Result
    call_id: str
    agent: str | None = Field(description="The subagent that ran it, or null.")
    edits_since: int = Field(description="The calls that have changed code since.")


class ActionDocument(BaseModel):
    kind: str
    call_id: str
    agent: str | None = Field(description="The subagent that took it, or null.")
    text: str
    url: str | None


class OutcomeSummary(BaseModel):
    state: OutcomeState


class OutcomeDocument(OutcomeSummary):
    checks: list[CheckDocument] = Field(description="The last run of each kind.")
    files: list[FileDocument]
    commits: list[CommitDocument]
    actions: list[ActionDocument] = Field(description="What left the machine or cannot be undone, oldest first.")

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        records: Iterable[CallRecord],
        files: Sequence[FileDocument],
        commits: Sequence[CommitDocument],
    ) -> Self:
        """`records` need only be the calls that took actions."""
        checks = [
            CheckDocument(
                check=run.kind,
                command=run.command,
                result=run.result,
                call_id=run.call.call_id,
                agent=run.call.agent or None,
                edits_since=run.edits_since,
            )
            for run in outcome.checks
        ]
        actions = [
            ActionDocument(
                kind=action.kind,
                call_id=record.call_id,
                agent=record.agent or None,
                text=action.text,
                url=action.url or None,
            )
            for record in records
            for action in record.facts.actions
        ]
        return cls(state=outcome.state, checks=checks, files=list(files), commits=list(commits), actions=actions)


class UsageDocument(BaseModel):
    input: int = Field(description="Leaves out what the cache fields count.")
    output: int
    cache_read: int
    cache_write: int
    cost_usd: float | None = Field(description="Estimated at list prices. Null unless every model's price is known.")

    @classmethod
    def of(cls, spending: Spending) -> Self:
        return cls(
            input=sum(each.input for each in spending.models),
            output=sum(each.output for each in spending.models),
            cache_read=sum(each.cache_read for each in spending.models),
            cache_write=sum(each.cache_write for each in spending.models),
            cost_usd=None if spending.cost is None or spending.is_partly_priced else float(round(spending.cost, 6)),
        )
