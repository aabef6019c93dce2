"""Sessions as the read API's documents."""

from collections.abc import Sequence

from sessions.models import AgentSession
from sessions.queries.audit import report_of
from sessions.queries.collisions import collisions_with
from sessions.queries.commits import branches_of, commit_documents, commits_of
from sessions.queries.needs import stuck_findings_of
from sessions.queries.outcome import calls_with_actions
from sessions.queries.review_documents import reviews_of
from sessions.queries.session_page.files import files_of
from sessions.queries.spending import spending_of
from todoboard.audit.changes.commits import Commit
from todoboard.audit.changes.documents import FileDocument
from todoboard.audit.documents import FindingDocument, SessionDocument, SessionSummary, WaitDocument
from todoboard.audit.outcome.documents import OutcomeDocument, OutcomeSummary, UsageDocument


def summary_of(session: AgentSession, origin: str, *, is_stuck: bool | None = None) -> SessionSummary:
    """For many sessions, prefetch their `subagents`, whose tokens count too, and look up which are stuck."""
    if is_stuck is None:
        is_stuck = bool(stuck_findings_of([session])[session.pk])
    root, waits, error = session.root, [WaitDocument.of(wait) for wait in session.waits], session.summary.error
    return SessionSummary(
        id=str(session.uid),
        session=session.name,
        agent=session.agent or None,
        url=origin + session.get_absolute_url(),
        source=session.source or root.source or None,
        title=session.title or None,
        project=root.project.name,
        repository=session.repository or root.repository or None,
        branch=session.branch or root.branch or None,
        model=session.summary.label("model") or None,
        person=root.person or None,
        started_at=session.started_at,
        updated_at=session.updated_at,
        state=session.current_state(),
        waiting=waits[0] if waits else None,
        waits=waits,
        stuck=is_stuck,
        error=error.reason if error else None,
        revision=session.revision,
        tool_calls=session.call_count,
        outcome=OutcomeSummary(state=session.outcome.state),
        usage=UsageDocument.of(spending_of([session, *([] if session.parent_id else session.subagents.all())])),
    )


def document_of(session: AgentSession, origin: str) -> SessionDocument:
    subagents = [] if session.parent_id else session.subagents.order_by("started_at", "agent")
    commits = commits_of(session)
    document = report_of(session).document(
        summary_of(session, origin),
        outcome_document_of(session, commits),
        (document_of(each, origin) for each in subagents),
        branches_of(session, commits),
    )
    document.notices += [FindingDocument.of(collision.notice(origin)) for collision in collisions_with(session)]
    document.reviews = reviews_of(session)
    return document


def outcome_document_of(session: AgentSession, commits: Sequence[Commit]) -> OutcomeDocument:
    files = [FileDocument.of(file) for file in files_of(session, commits)]
    return OutcomeDocument.of(session.outcome, calls_with_actions(session), files, commit_documents(session, commits))
