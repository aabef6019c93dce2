from django.db import models


class FormSubmission(models.Model):
    """A form that was sent lately, with its answer, which is given again if the same form arrives twice."""

    digest = models.CharField(max_length=64, primary_key=True)
    started_at = models.DateTimeField(db_index=True)
    answer = models.TextField(blank=True, help_text="Encrypted with the form's own content. Empty while it is handled.")

    def __str__(self) -> str:
        return f"Form sent at {self.started_at}"
