"""What an export of the whole installation does with each table. A test fails for a model that is not named here."""

from django.apps import apps
from django.db.models import Model

from sessions.projections import STAGES

KEPT = {
    # By their names in exports, which never change, in an order that puts a row after those that it refers to.
    "user": "board.User",
    "identity": "board.Identity",
    "project": "board.Project",
    "membership": "board.Membership",
    "key": "board.ApiKey",
    "invitation": "board.Invitation",
    "webhook": "board.Webhook",
    "policy": "board.Policy",
    "erased_session": "board.ErasedSession",
}
"""Exported row by row, ahead of the logs."""

KEPT_PER_SESSION = {
    "dismissal": "board.Dismissal",
}
"""Exported row by row, after the sessions that they refer to."""

LOGS = {"board.AgentSession", "board.LogEvent", "board.ProjectEvent"}
"""Exported as chains."""

PROJECTED = {model._meta.label for stage in STAGES for model in stage.models}
"""Rebuilt from the logs, as is every `EntryProjection`."""

LEFT_BEHIND = {
    # Made by migrations, or not used.
    "admin.LogEntry",
    "auth.Group",
    "auth.Permission",
    "contenttypes.ContentType",
    # Short-lived, and of use only on the server that made them.
    "board.Absence",
    "board.Dispatch",
    "board.FormSubmission",
    "board.HeldSpan",
    "board.ImportProgress",
    "board.Listener",
    "board.Notification",
    "board.PasswordReset",
    "board.Prompt",
    "board.SignInLink",
    "board.SignInThrottle",
    "board.TraceOutline",
    "sessions.Session",
}


def model_of(table: str) -> type[Model] | None:
    label = KEPT.get(table) or KEPT_PER_SESSION.get(table)
    return apps.get_model(label) if label else None
