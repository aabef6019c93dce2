from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import get_random_string

from sessions.models import ApiKey, Project, User
from sessions.models.credentials import digest_of

_PREFIX_CHARS = 12
_LAST_USED_PRECISION = timedelta(minutes=1)


def create_key(project: Project, scope: str, user: User | None = None, name: str = "") -> str:
    """Returns the key. Only its hash is stored, so this is the one chance to see it."""
    secret = f"tb{scope[0]}_{get_random_string(40)}"
    ApiKey.objects.create(
        project=project, user=user, name=name, scope=scope, prefix=secret[:_PREFIX_CHARS], digest=digest_of(secret)
    )
    return secret


def confirm_keys(keys: Collection[ApiKey]) -> set[ApiKey]:
    """The keys that are still valid, with their use noted. A revocation thus takes effect at the next write."""
    now = timezone.now()
    last_uses = dict(ApiKey.objects.active().filter(pk__in=[key.pk for key in keys]).values_list("pk", "last_used_at"))
    if overdue := [pk for pk, used_at in last_uses.items() if not used_at or now - used_at > _LAST_USED_PRECISION]:
        ApiKey.objects.filter(pk__in=overdue).update(last_used_at=now)
    return {key for key in keys if key.pk in last_uses}
