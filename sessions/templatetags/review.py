"""Template tags for comments, verdicts and rulings."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.http import urlencode

from sessions.forms.review import MAX_COMMENT_CHARS
from sessions.models import AgentSession, ToolCall
from sessions.queries.review import Review
from sessions.rendering.prose_diff import prose_diff

register = template.Library()
register.simple_tag(prose_diff)


@register.simple_tag
def review_url(name: str, session: AgentSession, **query: str) -> str:
    wanted = urlencode({field: value for field, value in query.items() if value})
    return reverse(name, args=[session.uid]) + (f"?{wanted}" if wanted else "")


@register.simple_tag
def judgement_of(review: Review, agent: AgentSession, finding_id: str) -> dict[str, Any]:
    key = (agent.pk, finding_id)
    return {
        "ruling": review.rulings.get(key),
        "earlier": review.latest_rulings.get(key),
        "told_at": review.second_looks.get(key),
    }


@register.filter
def open_on_step(review: Review, step_id: str) -> int:
    return review.open_by_step[step_id]


@register.simple_tag
def max_comment_chars() -> int:
    return MAX_COMMENT_CHARS


@register.inclusion_tag("review/call_comments.html", takes_context=True)
def call_comments(context: template.RequestContext, row: ToolCall) -> dict[str, Any]:
    may_review = Review(row.session, context.request.user).may_review
    return {"row": row, "may_review": may_review, "comments": row.session.comments.open().filter(call_id=row.call_id)}
