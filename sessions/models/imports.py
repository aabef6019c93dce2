from django.db import models

from sessions.models.credentials import ApiKey


class ImportProgress(models.Model):
    """How far the latest `todoboard import` with a key has come, by its own account."""

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True, related_name="+")
    done = models.PositiveIntegerField(help_text="Files.")
    total = models.PositiveIntegerField()
    heard_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "import progress"

    def __str__(self) -> str:
        return f"{self.done} of {self.total} files"
