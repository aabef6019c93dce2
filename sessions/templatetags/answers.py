"""Template filters for answering agents."""

from django import template

from sessions.models import AgentSession
from sessions.models.answers import Action
from sessions.queries.offers import Controls, Offer
from sessions.rendering.invisibles import spelled_out
from sessions.rendering.prompts import Request, request_of

register = template.Library()
register.filter(Controls.offer)
register.filter(request_of)
register.filter(spelled_out)


@register.filter
def host_of(session: AgentSession) -> str:
    return session.summary.label("host") or session.root.summary.label("host")


@register.filter
def shown_request(offer: Offer) -> Request | None:
    """What must stand, whole, beside an Allow button."""
    return request_of(offer.prompt.input) if offer.prompt and Action.ALLOW in offer.actions else None
