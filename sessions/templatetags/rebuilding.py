"""The banner that every page shows while sessions are being rebuilt."""

from django import template

from sessions import access
from sessions.models import User
from sessions.queries.rebuilding import is_anything_rebuilding, progress_of

register = template.Library()


@register.inclusion_tag("rebuilding/banner.html")
def rebuild_banner(user: User) -> dict[str, object]:
    return dict(progress_of(access.sessions_of(user))) if is_anything_rebuilding() else {}
