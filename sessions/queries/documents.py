"""Sessions as the read API's documents."""

from sessions.models import AgentSession
from sessions.queries.audit import report_of
from todoboard.audit.documents import SessionDocument, SessionSummary, WaitDocument


def summary_of(session: AgentSession, origin: str) -> SessionSummary:
    root, wait = session.root, session.wait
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
        waiting=WaitDocument(kind=wait.kind, reason=wait.reason, since=wait.at) if wait else None,
        revision=session.revision,
        tool_calls=session.call_count,
    )


def document_of(session: AgentSession, origin: str) -> SessionDocument:
    subagents = [] if session.parent_id else session.subagents.order_by("started_at", "agent")
    return report_of(session).document(summary_of(session, origin), (document_of(each, origin) for each in subagents))
