from hashlib import sha256
from typing import Self

from django.db import models
from django.utils import timezone

from sessions.models.people import Project, User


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


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"
