"""Log entries for changes to webhooks. Only the host is logged, since the rest of the URL is secret."""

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


class PersonalWebhookSet(ProjectEntry):
    type = "personal_webhook_set"
    host: str
    quotes_agents: bool

    def describe(self) -> str:
        return f"had their agents' waits sent to {self.host}, {'with' if self.quotes_agents else 'without'} their text"


class PersonalWebhookRemoved(ProjectEntry):
    type = "personal_webhook_removed"
    host: str

    def describe(self) -> str:
        return f"stopped having their agents' waits sent to {self.host}"
