"""Template tags for the log and erasure pages."""

from django import template
from django.http import HttpRequest

from sessions import access
from sessions.models import AgentSession
from sessions.queries.log import versions_of

register = template.Library()

register.simple_tag(versions_of)


@register.filter
def may_erase(request: HttpRequest | str, session: AgentSession) -> bool:
    """Whether the user owns the session's project, in one query per page. False when there is no request."""
    if not isinstance(request, HttpRequest):
        return False
    if "owned_projects" not in vars(request):
        vars(request)["owned_projects"] = set(access.owned_projects(request.user).values_list("pk", flat=True))
    return session.project_id in vars(request)["owned_projects"]
