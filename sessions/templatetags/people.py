"""Template filters for roles."""

from django import template

from sessions import access
from sessions.models import Membership, Project, User

register = template.Library()


@register.filter
def owns(user: User, project: Project) -> bool:
    return access.has_role(user, project, Membership.Role.OWNER)
