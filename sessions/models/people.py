from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse
from django.utils import timezone


class User(AbstractUser):
    """A person. What they may do follows from their memberships."""


class Project(models.Model):
    """The boundary of access: every key and every session belongs to one."""

    DEFAULT_NAME = "default"

    name = models.CharField(max_length=100, unique=True)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    def lock(self) -> None:
        """Changes of access take turns, until the transaction ends. `no_key` lets agents go on writing."""
        Project.objects.select_for_update(no_key=True).get(pk=self.pk)


class Membership(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        REVIEWER = "reviewer"
        OWNER = "owner"

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    group = models.TextField(blank=True, default="", help_text="The single sign-on group that gives the role, if any.")
    role_without_group = models.CharField(max_length=16, choices=Role, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user} is a {self.role} of {self.project}"

    @property
    def direct_role(self) -> str:
        """The role that an owner, an invitation or a command gave. Empty for someone whom only a group lets in."""
        return self.role_without_group if self.group else self.role

    @classmethod
    def rank(cls, role: str) -> int:
        """Orders roles, from the empty one to the owner's."""
        return ["", *cls.Role.values].index(role)


class Identity(models.Model):
    """Who a person is to a single sign-on provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_issuer"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"
