"""Access control: which projects and sessions a user or API key may see. Every page, route and socket uses it."""

from typing import cast

from django.conf import settings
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
    """The request's user. `LoginRequiredMiddleware` has already refused anonymous requests."""
    return cast("User", request.user)


def projects_of(reader: Reader, role: Membership.Role = Membership.Role.VIEWER) -> QuerySet[Project]:
    """The projects in which a user has at least this role. A read key is a viewer of its own project."""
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
    """Get a project. Raises 404 for a non-member, to hide that it exists, and 403 for a lesser role."""
    project = get_object_or_404(projects_of(user), pk=pk)
    if not has_role(user, project, role):
        raise PermissionDenied
    return project


def has_role(user: User, project: Project, role: Membership.Role) -> bool:
    return projects_of(user, role).filter(pk=project.pk).exists()


def may_create_projects(user: User) -> bool:
    """Whether the user may create projects: only superusers and existing owners.

    An owner can invite strangers to the server, so an invited member must not be able to become one.
    """
    return user.is_superuser or owned_projects(user).exists()


def is_linked(user: User) -> bool:
    """Whether the user has an identity at the single sign-on provider that is set up now."""
    issuer = settings.CONFIG.oidc_issuer
    return bool(issuer and user.pk) and user.identities.filter(issuer=issuer).exists()


def uses_password(user: User) -> bool:
    """Whether the user may have a password and sign in with it. For a linked one, it would get around the provider."""
    return settings.CONFIG.passwords and not is_linked(user)


def may_reset_password(owner: User, member: User) -> bool:
    """Whether `owner` may make a password reset link for `member`.

    The link gives full use of the account, so `owner` must own every project that `member` is in.
    """
    if member == owner or member.is_superuser or not uses_password(member):
        return False
    theirs = projects_of(member)
    return theirs.exists() and not theirs.exclude(pk__in=owned_projects(owner)).exists()


def project_ids_of(reader: Reader) -> frozenset[int]:
    if isinstance(reader, ApiKey) and reader.scope == ApiKey.Scope.READ:
        return frozenset([reader.project_id])
    return frozenset(projects_of(reader).values_list("pk", flat=True))


def roles_of(user: User) -> dict[int, str]:
    """The user's role in each of their projects, by the project's id."""
    if user.is_superuser or not user.is_active:
        return dict.fromkeys(project_ids_of(user), Membership.Role.OWNER)
    return dict(_memberships(user.pk))


@prepared
def _memberships(user: int) -> QuerySet[Membership, tuple[int, str]]:
    return Membership.objects.filter(user=user).values_list("project", "role")


def sessions_of(reader: Reader) -> AgentSessionQuerySet:
    """Not an erased one whose rows are still being deleted, which is its own parent."""
    return AgentSession.objects.filter(project__in=projects_of(reader), parent__parent=None)


def bearer_digest(authorization: str) -> str:
    """The digest of the key in an Authorization header, or "" if it holds none."""
    scheme, _, secret = authorization.strip().partition(" ")
    return digest_of(secret.strip()) if scheme.lower() == "bearer" else ""


def require_key(digest: str, scope: ApiKey.Scope) -> ApiKey:
    """Get the active API key with this digest. Raises a 401 `Problem` if unknown, or 403 for the wrong scope."""
    key = next(iter(_active_keys(digest)), None)
    if key is None:
        raise unknown_key(scope)
    if key.scope != scope:
        raise wrong_scope(scope)
    return key


@prepared
def _active_keys(digest: str) -> QuerySet[ApiKey]:
    return ApiKey.objects.active().select_related("user").filter(digest=digest)
