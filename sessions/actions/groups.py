"""Giving and taking the roles that come from a person's groups at the single sign-on provider.

A person has the higher of two roles in a project: the one that their groups give, and the one that they were given
directly, by an owner, an invitation or a command. Groups never take away the second.
"""

from collections.abc import Collection

from django.conf import settings
from django.db import transaction

from sessions.actions import accounts
from sessions.actions.log_entries import System, record_in_project
from sessions.log_entries.access import OnlyOwnerKept
from sessions.models import Membership, Project, User

_BY = System.SINGLE_SIGN_ON


def roles_from(groups: Collection[str]) -> dict[str, tuple[str, str]]:
    """For each project's name, the highest role that these groups give, and the group that gives it."""
    offers = [
        (project, (role, group))
        for group, roles in settings.CONFIG.oidc_groups.items()
        if group in groups
        for project, role in roles.items()
    ]
    return dict(sorted(offers, key=lambda offer: Membership.rank(offer[1][0])))


@transaction.atomic
def apply_groups(user: User, groups: Collection[str]) -> None:
    """Make the user's memberships agree with these groups. A project that they lose revokes their keys for it."""
    offered = roles_from(groups)
    held = Project.objects.filter(memberships__in=user.memberships.exclude(group=""))
    projects = {*held, *(accounts.open_project(name, by=_BY) for name in offered)}
    for project in sorted(projects, key=lambda each: each.pk):  # One order of locks for everyone.
        project.lock()
        _apply(project, user, *offered.get(project.name, ("", "")))


def _apply(project: Project, user: User, role: str, group: str) -> None:
    membership = project.memberships.filter(user=user).first()
    direct_role = membership.direct_role if membership else ""
    if Membership.rank(role) <= Membership.rank(direct_role):
        role, group = direct_role, ""
    if membership and role != accounts.OWNER and accounts.is_only_owner(project, user):
        record_in_project(project, OnlyOwnerKept(person=user.username, group=membership.group), _BY)
    elif role:
        accounts.set_role(project, user, role, by=_BY, group=group)
        project.memberships.filter(user=user).update(group=group, role_without_group=direct_role if group else "")
    else:
        accounts.remove_member(project, user, by=_BY)
