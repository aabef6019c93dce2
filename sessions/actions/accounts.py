"""People, projects, and links that sign a person in."""

import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from sessions.models import Membership, Project, SignInLink, User
from sessions.models.credentials import digest_of

SIGN_IN_LINK_LIFE = timedelta(hours=1)


def first_owner() -> User | None:
    return User.objects.filter(is_active=True, memberships__role=Membership.Role.OWNER).order_by("pk").first()


@transaction.atomic
def open_project(name: str, owner: User | None = None) -> Project:
    """Find the project, or create it. A new one goes to `owner` or the first owner, so that someone can see it."""
    project = Project.objects.filter(name=name).first()
    if project is None:
        project = Project(name=name)
        project.full_clean()
        project.save()
        if owner := owner or first_owner():
            set_role(project, owner, Membership.Role.OWNER)
    return project


def set_role(project: Project, user: User, role: str) -> None:
    Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})


@transaction.atomic
def add_person(username: str, password: str, project_name: str, role: str) -> bool:
    """Give a person a password and a role. Returns whether they are new."""
    user = User.objects.filter(username=username).first() or User(username=username)
    is_new = user.pk is None
    validate_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    set_role(open_project(project_name, user if role == Membership.Role.OWNER else None), user, role)
    return is_new


def create_sign_in_link(user: User) -> str:
    """Returns the link's path."""
    now = timezone.now()
    token = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lte=now).delete()
    SignInLink.objects.create(user=user, digest=digest_of(token), expires_at=now + SIGN_IN_LINK_LIFE)
    return reverse("sign-in-link", args=[token])


def redeem_sign_in_link(token: str) -> User | None:
    links = SignInLink.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    # Of two requests with one link, only one gets to delete it.
    return link.user if link and links.delete()[0] else None
