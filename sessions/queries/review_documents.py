"""One agent's reviews as part of its session document."""

from collections.abc import Iterable

from sessions.models import AgentSession, Comment, ReviewRequest
from sessions.queries.verdicts import Standing, standings_of
from todoboard.audit.review_documents import ReviewsDocument


def reviews_of(agent: AgentSession) -> ReviewsDocument:
    standing = standings_of([agent]).get(agent.pk)
    reviews = {
        "verdict": standing and _verdict(standing),
        "request": ReviewRequest.objects.filter(session=agent).first(),
        "comments": [_comment(comment) for comment in agent.comments.all()],
        "rulings": list(agent.rulings.with_outdated().order_by("pk")),
    }
    return ReviewsDocument.model_validate(reviews, from_attributes=True)


def reviews_by_agent(root: AgentSession, subagents: Iterable[AgentSession]) -> dict[int, ReviewsDocument]:
    """Every review is a log entry that names its agent, so one query finds the few subagents that have any."""
    reviewed = set(root.log.entries().values_list("agent", flat=True).distinct())
    return {agent.pk: reviews_of(agent) if agent.agent in reviewed else ReviewsDocument() for agent in subagents}


def _verdict(standing: Standing) -> dict[str, object]:
    return {
        "author": standing.author,
        "at": standing.at,
        "decision": standing.verdict.decision,
        "outdated": standing.is_outdated,
        "changes": standing.changes,
        "unreviewed_steps": standing.unreviewed_steps,
    }


def _comment(comment: Comment) -> dict[str, object]:
    optional = {name: getattr(comment, name) or None for name in ("step_id", "call_id", "decision", "resolved_by")}
    return vars(comment) | optional | {"id": comment.seq}
