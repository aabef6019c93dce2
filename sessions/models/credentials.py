import secrets
from datetime import timedelta
from hashlib import sha256
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from sessions.models.people import Membership, Project, User


def digest_of(secret: str) -> str:
    """Secrets here are long and random, so a fast hash is enough, and it outlives a change of SECRET_KEY."""
    return sha256(secret.encode(errors="replace")).hexdigest()


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def active(self) -> Self:
        return self.filter(models.Q(user=None) | models.Q(user__is_active=True), revoked_at=None)


class ApiKey(models.Model):
    class Scope(models.TextChoices):
        WRITE = "write"
        READ = "read"

    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="keys")
    name = models.CharField(max_length=100, blank=True)
    scope = models.CharField(max_length=8, choices=Scope)
    prefix = models.CharField(max_length=16, unique=True, help_text="The key's first characters, which name it.")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.prefix


class SingleUseLink(models.Model):
    """Only the hash of the link's token is stored. Using the link deletes it."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    life: ClassVar[timedelta]

    class Meta:
        abstract = True

    @classmethod
    def valid(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(expires_at__gt=timezone.now())

    @classmethod
    def find(cls, token: str) -> Self | None:
        return cls.valid().filter(digest=digest_of(token)).first()

    def issue(self) -> str:
        """Save the link, and return its token."""
        now, token = timezone.now(), secrets.token_urlsafe(32)
        type(self)._default_manager.filter(expires_at__lte=now).delete()
        self.digest, self.expires_at = digest_of(token), now + self.life
        self.save()
        return token

    def use_up(self) -> bool:
        """Of two requests with one link, only one gets True."""
        return bool(self.valid().filter(pk=self.pk).delete()[0])


class SignInLink(SingleUseLink):
    """From whoever runs the server."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    life = timedelta(hours=1)

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class PasswordReset(SingleUseLink):
    """From an owner, for a member who has lost their password."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")

    life = timedelta(days=1)

    def __str__(self) -> str:
        return f"Password link for {self.user}"


class Invitation(SingleUseLink):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Membership.Role)
    note = models.CharField(max_length=100, blank=True, help_text="Whom it is meant for.")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")

    life = timedelta(days=7)

    def __str__(self) -> str:
        return f"Invitation to {self.project}"


class SignInThrottle(models.Model):
    """How many passwords have been tried for a name, by one known browser or by all others together."""

    digest = models.CharField(max_length=64, primary_key=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.attempts} attempts"
