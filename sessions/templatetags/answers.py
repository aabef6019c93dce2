"""Template filters for answering agents."""

from django import template
from django.utils.html import format_html_join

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
def place_of(session: AgentSession) -> str:
    """Where to find the agent, as far as that is known: "on laptop, in /src/shop"."""
    place = {"on": session.summary.label("host") or session.root.summary.label("host"), "in": session.working_folder}
    return format_html_join(", ", "{} <bdi>{}</bdi>", (each for each in place.items() if each[1]))


@register.filter
def shown_request(offer: Offer) -> Request | None:
    """What must stand, whole, beside an Allow button."""
    return request_of(offer.prompt.input) if offer.prompt and Action.ALLOW in offer.actions else None


@register.filter
def request_in_a_row(offer: Offer) -> Request | None:
    request = shown_request(offer)
    return request if request and request.fits_a_row else None
