"""Actions on users, projects, roles and one-time sign-in links."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from sessions.actions.invitations import withdraw_invitation
from sessions.actions.keys import revoke_key
from sessions.actions.log_entries import Actor, System, record_in_project
from sessions.actions.passwords import record_for_person, set_password
from sessions.log_entries.access import MemberRemoved, ProjectCreated, RoleChanged, SignInLinkMade
from sessions.models import Invitation, Membership, Project, SignInLink, User
from sessions.signals import announce_access_change

OWNER = Membership.Role.OWNER


def first_owner() -> User | None:
    return User.objects.filter(is_active=True, memberships__role=OWNER).order_by("pk").first()


@transaction.atomic
def create_project(name: str, owner: User | None, *, by: Actor) -> Project:
    project = Project(name=name)
    project.full_clean()
    project.save()
    record_in_project(project, ProjectCreated(name=name), by)
    if owner:
        set_role(project, owner, OWNER, by=by)
    return project


@transaction.atomic
def open_project(name: str, owner: User | None = None, *, by: Actor = System.SERVER) -> Project:
    """Find the project, or create it. A new one goes to `owner` or the first owner, so that someone can see it."""
    return Project.objects.filter(name=name).first() or create_project(name, owner or first_owner(), by=by)


@transaction.atomic
def set_role(project: Project, user: User, role: str, *, by: Actor = System.SERVER, group: str = "") -> None:
    """Give the user a role. `group` is for the log: the single sign-on group that the role comes from."""
    earlier = _locked_role(project, user)
    if earlier == role:
        return
    if earlier == OWNER:
        _give_up_ownership(project, user, by)
    membership = project.memberships.filter(user=user).first() or Membership(project=project, user=user)
    if membership.group and Membership.rank(role) < Membership.rank(membership.role):
        # Lowering a group's role must not turn it into one that outlasts the group.
        membership.role_without_group = min(membership.role_without_group, role, key=Membership.rank)
    else:
        membership.group, membership.role_without_group = "", ""
    membership.role = role
    membership.save()
    record_in_project(project, RoleChanged(person=user.username, role=str(role), earlier_role=earlier, group=group), by)
    announce_access_change()


@transaction.atomic
def remove_member(project: Project, user: User, *, by: Actor) -> None:
    """Remove a member, revoke their keys and close their sockets. Their sessions and reviews stay."""
    role = _locked_role(project, user)
    if role is None:
        return
    if role == OWNER:
        _give_up_ownership(project, user, by)
    for key in project.keys.filter(user=user, revoked_at=None):
        revoke_key(key, by=by)
    project.memberships.filter(user=user).delete()
    record_in_project(project, MemberRemoved(person=user.username), by)
    announce_access_change()


@transaction.atomic
def add_person(username: str, password: str | None, project_name: str, role: str, *, by: Actor) -> bool:
    """Give a person a role, and a password unless it is None. Returns whether they are new."""
    user = User.objects.filter(username=username).first() or User(username=username)
    is_new = user.pk is None
    user.full_clean(exclude=["password"])
    if password is not None:
        set_password(user, password, by=by)
    elif is_new:
        user.set_unusable_password()
        user.save()
    set_role(open_project(project_name, user if role == OWNER else None, by=by), user, role, by=by)
    return is_new


@transaction.atomic
def create_sign_in_link(user: User, *, by: Actor = System.SERVER) -> str:
    """Create a one-time sign-in link, and return its path."""
    record_for_person(user, SignInLinkMade(person=user.username), by)
    return reverse("sign-in-link", args=[SignInLink(user=user).issue()])


def redeem_sign_in_link(token: str) -> User | None:
    """Use up a sign-in link and return its user, or None if the link is not valid."""
    link = SignInLink.find(token)
    return link.user if link and link.user.is_active and link.use_up() else None


def is_only_owner(project: Project, user: User) -> bool:
    owners = project.memberships.filter(role=OWNER)
    return owners.filter(user=user).exists() and not owners.filter(user__is_active=True).exclude(user=user).exists()


def _locked_role(project: Project, user: User) -> str | None:
    project.lock()
    return project.memberships.filter(user=user).values_list("role", flat=True).first()


def _give_up_ownership(project: Project, user: User, by: Actor) -> None:
    if is_only_owner(project, user):
        raise ValidationError(f"{user} is the only owner of {project}. Make someone else an owner first.")
    # Or they could let themselves back in with a link that they had kept.
    for invitation in Invitation.valid().filter(project=project, made_by=user):
        withdraw_invitation(invitation, by=by)
