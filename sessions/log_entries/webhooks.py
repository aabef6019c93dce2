"""Log entries for changes to a project's webhook. Only the host is logged, since the rest of the URL is secret."""

from sessions.log_entries.base import ProjectEntry


class WebhookSet(ProjectEntry):
    type = "webhook_set"
    host: str
    topics: list[str]

    def describe(self) -> str:
        return f"set the webhook to {self.host}, for {', '.join(self.topics)}"


class WebhookRemoved(ProjectEntry):
    type = "webhook_removed"
    host: str

    def describe(self) -> str:
        return f"removed the webhook to {self.host}"
