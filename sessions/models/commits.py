"""The commits and branches that are linked to sessions."""

from django.db import models
from django.db.models import Q

from sessions.models.session import AgentSession
from todoboard.audit.changes.commits import BRANCH_CHARS


class CommitReport(models.Model):
    """One report of a commit, from git or from a call's output. The reports of one commit are merged when read."""

    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="+")
    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="+")
    call_id = models.CharField(max_length=256, blank=True, help_text="The call that made it, if one did.")
    from_git = models.BooleanField()
    sha = models.CharField(max_length=64, db_index=True, help_text="Abbreviated if it comes from a call's output.")
    patch_id = models.CharField(max_length=64, blank=True)
    at = models.DateTimeField()
    subject = models.TextField(blank=True)
    branch = models.CharField(max_length=BRANCH_CHARS, blank=True)
    made_by = models.CharField(max_length=8)
    has_other_changes = models.BooleanField(help_text="It also changes files that the session did not edit.")
    replaces = models.JSONField(default=list, help_text="The ids of the commits that were rewritten into it.")
    is_amend = models.BooleanField()
    files = models.JSONField(default=dict, help_text="Lines added and removed, by path.")

    class Meta:
        indexes = [
            models.Index(fields=["patch_id"], name="commits_by_patch"),
            models.Index(fields=["branch"], condition=Q(made_by="agent"), name="commits_by_branch"),
        ]

    def __str__(self) -> str:
        return f"{self.sha[:7]} {self.subject}".strip()


class BranchVisit(models.Model):
    """One report that an agent was on a branch."""

    root = models.ForeignKey(AgentSession, models.CASCADE, related_name="+")
    session = models.ForeignKey(AgentSession, models.CASCADE, related_name="+")
    name = models.CharField(max_length=BRANCH_CHARS, db_index=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
