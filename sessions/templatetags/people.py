"""Template filters and tags for roles, and for the ways to sign in."""

from django import template
from django.conf import settings

from sessions import access
from sessions.models import Membership, Project, User

register = template.Library()

register.filter(access.uses_password)


@register.filter
def owns(user: User, project: Project) -> bool:
    return access.has_role(user, project, Membership.Role.OWNER)


@register.simple_tag
def provider_name() -> str:
    """What to call single sign-on. Empty while it is off."""
    return settings.CONFIG.oidc_name if settings.CONFIG.oidc_issuer else ""


@register.simple_tag
def passwords_are_on() -> bool:
    return bool(settings.CONFIG.passwords)
