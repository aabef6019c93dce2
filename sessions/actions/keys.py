"""Creating and revoking API keys, and recording their use."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from sessions import access
from sessions.actions.log_entries import Actor, System, record_in_project
from sessions.db.prepared import prepared
from sessions.log_entries.access import KeyCreated, KeyRevoked
from sessions.models import ApiKey, Membership, Project, User
from sessions.models.credentials import digest_of
from todoboard.events.cleaning import valid_text

_PREFIX_CHARS = 12
_NAME_CHARS = 100
_LAST_USED_PRECISION = timedelta(minutes=1)


@transaction.atomic
def create_key(
    project: Project, scope: str, user: User | None = None, name: str = "", *, by: Actor = System.SERVER
) -> str:
    """Create an API key and return its secret. Only the hash is stored, so it cannot be shown again."""
    project.lock()
    if user and not access.has_role(user, project, Membership.Role.VIEWER):
        raise ValidationError(f"{user} is not a member of {project}.")
    secret, name = f"tb{scope[0]}_{get_random_string(40)}", valid_text(name)[:_NAME_CHARS]
    key = ApiKey.objects.create(
        project=project, user=user, name=name, scope=scope, prefix=secret[:_PREFIX_CHARS], digest=digest_of(secret)
    )
    record_in_project(project, KeyCreated(prefix=key.prefix, scope=scope, name=name, person=_person_of(key)), by)
    return secret


@transaction.atomic
def revoke_key(key: ApiKey, *, by: Actor) -> None:
    """Revoke a key. Its row is kept, because logged events refer to it."""
    key.project.lock()
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record_in_project(key.project, KeyRevoked(prefix=key.prefix, person=_person_of(key)), by)


def confirm_keys(keys: Collection[ApiKey]) -> set[ApiKey]:
    """The keys that are still valid, with their use noted. A revocation thus takes effect at the next write."""
    last_uses = dict(_last_uses([key.pk for key in keys]))
    note_use(last_uses)
    return {key for key in keys if key.pk in last_uses}


def note_use(last_uses: Mapping[int, datetime | None]) -> None:
    """Update `last_used_at`, at most once a minute per key. Takes the current values by primary key."""
    now = timezone.now()
    if overdue := [pk for pk, used_at in last_uses.items() if not used_at or now - used_at > _LAST_USED_PRECISION]:
        ApiKey.objects.filter(pk__in=overdue).update(last_used_at=now)


@prepared
def _last_uses(keys: Collection[int]) -> QuerySet[ApiKey, tuple[int, datetime | None]]:
    return ApiKey.objects.active().filter(pk__in=keys).values_list("pk", "last_used_at")


def _person_of(key: ApiKey) -> str | None:
    return key.user.username if key.user else None
