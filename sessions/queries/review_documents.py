"""One agent's reviews as part of its session document."""

from collections.abc import Iterable

from sessions.models import AgentSession, Comment, ReviewRequest
from sessions.queries.verdicts import VerdictStatus, verdict_statuses
from todoboard.audit.review_documents import ReviewsDocument


def reviews_of(agent: AgentSession) -> ReviewsDocument:
    status = verdict_statuses([agent]).get(agent.pk)
    reviews = {
        "verdict": status and _verdict(status),
        "request": ReviewRequest.objects.filter(session=agent).first(),
        "comments": [_comment(comment) for comment in agent.comments.all()],
        "rulings": list(agent.rulings.with_outdated().order_by("pk")),
    }
    return ReviewsDocument.model_validate(reviews, from_attributes=True)


def reviews_by_agent(root: AgentSession, subagents: Iterable[AgentSession]) -> dict[int, ReviewsDocument]:
    """Every review is a log entry that names its agent, so one query finds the few subagents that have any."""
    reviewed = set(root.log.entries().values_list("agent", flat=True).distinct())
    return {agent.pk: reviews_of(agent) if agent.agent in reviewed else ReviewsDocument() for agent in subagents}


def _verdict(status: VerdictStatus) -> dict[str, object]:
    return {
        "author": status.author,
        "at": status.at,
        "decision": status.verdict.decision,
        "outdated": status.is_outdated,
        "changes": status.changes,
        "unreviewed_steps": status.unreviewed_steps,
    }


def _comment(comment: Comment) -> dict[str, object]:
    optional = {name: getattr(comment, name) or None for name in ("step_id", "call_id", "decision", "resolved_by")}
    return vars(comment) | optional | {"id": comment.seq}
