"""Creating, withdrawing and accepting invitations to a project."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from sessions import access
from sessions.actions.keys import create_key
from sessions.actions.log_entries import Actor, record_in_project
from sessions.log_entries.access import InvitationAccepted, InvitationWithdrawn, Invited
from sessions.models import ApiKey, Invitation, Membership, Project, User
from sessions.signals import announce_access_change


@transaction.atomic
def invite(project: Project, role: str, note: str = "", *, by: User) -> str:
    """Create an invitation, and return its link's path."""
    invitation = Invitation(project=project, role=role, note=note, made_by=by)
    token = invitation.issue()
    record_in_project(project, Invited(number=invitation.pk, role=role, note=note), by)
    return reverse("join", args=[token])


@transaction.atomic
def withdraw_invitation(invitation: Invitation, *, by: Actor) -> None:
    invitation.project.lock()
    if invitation.use_up():
        record_in_project(invitation.project, InvitationWithdrawn(number=invitation.pk), by)


def find_invitation(token: str) -> Invitation | None:
    """The valid invitation with this token, provided that its maker still owns the project."""
    return _if_made_by_an_owner(Invitation.find(token))


def invitation_numbered(number: int) -> Invitation | None:
    """The same, for someone who has shown the token earlier."""
    return _if_made_by_an_owner(Invitation.valid().filter(pk=number).first())


def _if_made_by_an_owner(found: Invitation | None) -> Invitation | None:
    return found if found and access.has_role(found.made_by, found.project, Membership.Role.OWNER) else None


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> str:
    """Add the user to the project, and return their first write key.

    A new `user` is saved only if the invitation is still valid.
    """
    project = invitation.project
    project.lock()
    if not invitation.use_up():
        raise ValidationError("This invitation has just been used or withdrawn. Ask for another.")
    if user.pk is None:
        user.save()
    membership = Membership(project=project, user=user, role=invitation.role)
    membership.full_clean()
    membership.save()
    entry = InvitationAccepted(number=invitation.pk, role=invitation.role, inviter=invitation.made_by.username)
    record_in_project(project, entry, user)
    announce_access_change()
    return create_key(project, ApiKey.Scope.WRITE, user, "First machine", by=user)
