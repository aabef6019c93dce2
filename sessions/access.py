"""Who may see what. Every page, API route and socket starts from one of these."""

from typing import cast

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from sessions.db.prepared import prepared
from sessions.models import AgentSession, ApiKey, Membership, Project, User
from sessions.models.credentials import digest_of
from sessions.models.session import AgentSessionQuerySet
from sessions.problems import unknown_key, wrong_scope

Reader = User | AnonymousUser | ApiKey


def signed_in(request: HttpRequest) -> User:
    """The person behind a page request. `LoginRequiredMiddleware` has turned everyone else away."""
    return cast("User", request.user)


def projects_of(reader: Reader, role: Membership.Role = Membership.Role.VIEWER) -> QuerySet[Project]:
    """The projects in which a person has at least this role. A key only ever views its own."""
    if isinstance(reader, ApiKey):
        views = reader.scope == ApiKey.Scope.READ and role == Membership.Role.VIEWER
        return Project.objects.filter(pk=reader.project_id) if views else Project.objects.none()
    if isinstance(reader, AnonymousUser) or not reader.is_active:
        return Project.objects.none()
    if reader.is_superuser:
        return Project.objects.all()
    roles = Membership.Role.values
    return Project.objects.filter(memberships__user=reader, memberships__role__in=roles[roles.index(role) :])


def owned_projects(reader: Reader) -> QuerySet[Project]:
    return projects_of(reader, Membership.Role.OWNER)


def project_or_404(user: User, pk: int, role: Membership.Role = Membership.Role.VIEWER) -> Project:
    """An outsider does not learn that the project exists. A member in a lesser role is told no."""
    project = get_object_or_404(projects_of(user), pk=pk)
    if not has_role(user, project, role):
        raise PermissionDenied
    return project


def has_role(user: User, project: Project, role: Membership.Role) -> bool:
    return projects_of(user, role).filter(pk=project.pk).exists()


def may_create_projects(user: User) -> bool:
    """A project's owner can invite strangers to the server, so being invited is not enough to become one."""
    return user.is_superuser or owned_projects(user).exists()


def may_reset_password(owner: User, member: User) -> bool:
    """Whoever holds the link can become that member, so it must open no project that `owner` does not own."""
    if member == owner or member.is_superuser:
        return False
    theirs = projects_of(member)
    return theirs.exists() and not theirs.exclude(pk__in=owned_projects(owner)).exists()


def project_ids_of(reader: Reader) -> frozenset[int]:
    if isinstance(reader, ApiKey) and reader.scope == ApiKey.Scope.READ:
        return frozenset([reader.project_id])
    return frozenset(projects_of(reader).values_list("pk", flat=True))


def sessions_of(reader: Reader) -> AgentSessionQuerySet:
    return AgentSession.objects.filter(project__in=projects_of(reader))


def bearer_digest(authorization: str) -> str:
    """The digest of the key in an Authorization header, or "" if it holds none."""
    scheme, _, secret = authorization.strip().partition(" ")
    return digest_of(secret.strip()) if scheme.lower() == "bearer" else ""


def require_key(digest: str, scope: ApiKey.Scope) -> ApiKey:
    key = next(iter(_active_keys(digest)), None)
    if key is None:
        raise unknown_key(scope)
    if key.scope != scope:
        raise wrong_scope(scope)
    return key


@prepared
def _active_keys(digest: str) -> QuerySet[ApiKey]:
    return ApiKey.objects.active().select_related("user").filter(digest=digest)
