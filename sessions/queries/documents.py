"""Sessions as the read API's documents."""

from collections.abc import Sequence

from sessions.models import AgentSession
from sessions.queries.answers import answer_documents
from sessions.queries.audit import report_of
from sessions.queries.collisions import collisions_with
from sessions.queries.commits import branches_of, commit_documents, commits_of
from sessions.queries.needs import stuck_findings_of
from sessions.queries.outcome import calls_with_actions
from sessions.queries.review_documents import reviews_of
from sessions.queries.session_page.files import files_of
from sessions.queries.spending import total_spending_of
from sessions.queries.subagent_documents import Parts, parts_of_subagents
from todoboard.audit.changes.commits import Commit
from todoboard.audit.changes.documents import FileDocument
from todoboard.audit.documents import FindingDocument, SessionDocument, SessionSummary, WaitDocument
from todoboard.audit.outcome.documents import OutcomeDocument, OutcomeSummary, UsageDocument
from todoboard.audit.review_documents import AnswerDocument


def summary_of(session: AgentSession, origin: str, *, is_stuck: bool | None = None) -> SessionSummary:
    """For many sessions, look up which are stuck all at once."""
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
        usage=UsageDocument.of(total_spending_of(session)),
    )


def document_of(session: AgentSession, origin: str) -> SessionDocument:
    subagents = [] if session.parent_id else parts_of_subagents(session)
    commits, answers = commits_of(session), answer_documents(session)
    document = report_of(session).document(
        summary_of(session, origin),
        outcome_document_of(session, commits),
        (_subagent_document(each, answers[each.agent.pk], origin) for each in subagents),
        branches_of(session, commits),
    )
    document.notices += [FindingDocument.of(collision.notice(origin)) for collision in collisions_with(session)]
    document.reviews, document.answers = reviews_of(session), answers[session.pk]
    return document


def outcome_document_of(session: AgentSession, commits: Sequence[Commit]) -> OutcomeDocument:
    files = [FileDocument.of(file) for file in files_of(session, commits)]
    return OutcomeDocument.of(session.outcome, calls_with_actions(session), files, commit_documents(session, commits))


def _subagent_document(parts: Parts, answers: list[AnswerDocument], origin: str) -> SessionDocument:
    summary = summary_of(parts.agent, origin, is_stuck=parts.is_stuck)
    document = parts.report.document(summary, parts.outcome, branches=parts.branches)
    document.reviews, document.answers = parts.reviews, answers
    return document
