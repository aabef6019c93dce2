"""Setting passwords, directly or through a reset link."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.urls import reverse

from sessions import access
from sessions.actions.log_entries import Actor, record_in_project
from sessions.log_entries.access import PasswordLinkMade, PasswordSet
from sessions.log_entries.base import ProjectEntry
from sessions.models import PasswordReset, Project, User
from sessions.signals import announce_access_change


def set_password(user: User, password: str, *, by: Actor) -> None:
    """Set an already validated password, which signs the user out of every browser."""
    if not access.uses_password(user):
        raise ValidationError(f"{user} can have no password, since single sign-on has taken its place.")
    user.set_password(password)  # Slow on purpose, so it stays out of the transaction.
    with transaction.atomic():
        _save_password(user, PasswordSet(person=user.username), by)


@transaction.atomic
def create_reset_link(member: User, *, by: User) -> str:
    """Create a password reset link and return its path. Any earlier link stops working."""
    if not access.may_reset_password(by, member):
        raise PermissionDenied
    PasswordReset.objects.filter(user=member).delete()
    record_for_person(member, PasswordLinkMade(person=member.username), by)
    return reverse("reset-password", args=[PasswordReset(user=member, made_by=by).issue()])


def find_reset(token: str) -> PasswordReset | None:
    """The valid reset link with this token. Permission is checked again, since roles may have changed."""
    found = PasswordReset.find(token)
    return found if found and access.may_reset_password(found.made_by, found.user) else None


def redeem_reset(reset: PasswordReset, password: str) -> None:
    user = reset.user
    user.set_password(password)
    with transaction.atomic():
        if not reset.use_up():
            raise ValidationError("This link has just been used. Ask for another.")
        _save_password(user, PasswordSet(person=user.username, link_from=reset.made_by.username), user)


def record_for_person(user: User, entry: ProjectEntry, by: Actor) -> None:
    """Append an entry about an account to the log of every project that it is a member of."""
    for project in Project.objects.filter(memberships__user=user).order_by("pk"):
        record_in_project(project, entry, by)


def _save_password(user: User, entry: PasswordSet, by: Actor) -> None:
    user.save()
    PasswordReset.objects.filter(user=user).delete()
    record_for_person(user, entry, by)
    announce_access_change()
