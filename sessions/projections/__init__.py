"""Projections: the tables that are computed from the log. `STAGES` lists what computes them, in order."""

from collections.abc import Collection

from django.db.models import Q

from sessions.models import (
    ActiveQuarter,
    AgentSession,
    AuditState,
    BranchVisit,
    CommitReport,
    FileChange,
    Finding,
    JudgedReply,
    ListVersion,
    Message,
    OutcomeCheckpoint,
    Passage,
    Pause,
    PlanStep,
    Proposal,
    QuarterUsage,
    TodoSnapshot,
    ToolCall,
    WaitPeriod,
)
from sessions.projection_version import VERSION as VERSION
from sessions.projections import (
    calls,
    commits,
    conversation,
    copied_messages,
    delegation,
    files,
    findings,
    notifications,
    outcome,
    plans,
    proposals,
    refusals,
    search,
    summaries,
    todo_lists,
    usage,
    waits,
    working_time,
)
from sessions.projections.batch import Batch
from sessions.projections.stage import Stage

_ROWS_PER_PIECE = 500

STAGES = (
    Stage(summaries.add_events),
    Stage(todo_lists.drop_echoes),
    Stage(copied_messages.drop),
    # These rows outlast a rebuild: an erased call no longer says which list it was on, and must stay its latest.
    Stage(todo_lists.save_versions, [ListVersion], forget=lambda agents: None),
    Stage(calls.merge),
    Stage(plans.fold),
    Stage(calls.save, [ToolCall]),
    Stage(plans.save, [TodoSnapshot]),
    Stage(proposals.save, [Proposal]),
    Stage(conversation.save, [Message]),
    Stage(delegation.add_tokens),
    Stage(usage.save_activity, [ActiveQuarter]),
    Stage(usage.save_tokens, [QuarterUsage]),
    Stage(refusals.save),
    Stage(files.save, [FileChange]),
    Stage(commits.save, [CommitReport, BranchVisit]),
    Stage(findings.save, [Finding, PlanStep, JudgedReply, AuditState]),
    Stage(waits.save, [WaitPeriod]),
    Stage(outcome.save, [OutcomeCheckpoint]),
    Stage(working_time.save, [Pause]),
    Stage(search.save, [Passage]),
    Stage(notifications.queue),
    Stage(summaries.save, forget=summaries.forget),
)


def project(batch: Batch) -> None:
    """Bring the projections up to date with a batch. The caller rebuilds the sessions in `batch.needs_rebuild`."""
    for stage in STAGES:
        stage.run(batch)


def delete_some(root: AgentSession) -> bool:
    """Delete a bounded part of what `forget` would, for a session and its subagents. False if nothing was left."""
    agents = AgentSession.objects.filter(Q(pk=root.pk) | Q(parent=root.pk))
    models = (model for stage in reversed(STAGES) if not stage.forget for model in stage.models)
    for rows in (model._default_manager for model in models):
        if some := list(rows.filter(session__in=agents).order_by().values_list("pk", flat=True)[:_ROWS_PER_PIECE]):
            rows.filter(pk__in=some).only("pk").delete()
            return True
    return False


def forget(agents: Collection[AgentSession]) -> None:
    """Remove all that the stages have computed for these agents."""
    for stage in reversed(STAGES):
        stage.reset(agents)
