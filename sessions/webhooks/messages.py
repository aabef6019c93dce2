"""The JSON body of a notification: `text` for Slack-compatible services, and the same facts as fields."""

import html
import re
from typing import Any

from django.conf import settings

from sessions.models import AgentSession, Notification
from sessions.models.webhooks import Topic
from todoboard.events.shortening import shorten

_TITLE_CHARS = 150
_DETAIL_CHARS = 600
# Just inside whatever a chat service would turn into a mention or a link: @name, #channel, x://, x.com, [x](y).
_LIVE_SPOTS = re.compile(r"(?<=[@#:\]])(?=\S)|(?<=\S\.)(?=\w)")
_ZERO_WIDTH_SPACE = "\u200b"


def inert(text: str) -> str:
    """Escape text for a chat service: one line that reads the same, but cannot mention anyone or form a link."""
    return html.escape(_LIVE_SPOTS.sub(_ZERO_WIDTH_SPACE, " ".join(text.split())), quote=False)


def message_for(notification: Notification) -> dict[str, Any] | None:
    """Build a notification's body, or return None if what it reports no longer holds."""
    project, agent = notification.webhook.project, notification.session
    origin = settings.CONFIG.public_url or settings.CONFIG.local_url
    if agent is None:
        text = f"This is a test. Messages about {inert(project.name)} will arrive here. <{origin}|Open the board>"
        return _message(notification, text, {"project": project.name, "url": origin})
    if (summary := _summary_of(notification, agent)) is None:
        return None
    kind, headline, detail = summary
    title, detail = shorten(str(agent.root), _TITLE_CHARS), shorten(detail, _DETAIL_CHARS)
    url = origin + agent.get_absolute_url()
    where = " · ".join([project.name, *(shorten(label, _TITLE_CHARS) for label in agent.root.labels)])
    lines = [f"*{inert(headline)}*: {inert(title)}", inert(detail), f"{inert(where)} · <{url}|Open the session>"]
    data = {"project": project.name, "session": str(agent.uid), "url": url, "title": title}
    return _message(notification, "\n".join(filter(None, lines)), data | {"kind": kind, "detail": detail})


def _summary_of(notification: Notification, agent: AgentSession) -> tuple[str | None, str, str] | None:
    """The kind, headline and detail of a notification, or None if it is out of date."""
    if notification.topic == Topic.FINDING:
        finding = agent.findings.standing().filter(finding_id=notification.subject).first()
        return (finding.kind, finding.title, finding.message) if finding else None
    if not notification.is_wait:
        return None, "Review requested", ""
    key = notification.subject.removeprefix(Notification.WAIT)
    # An earlier release named a wait by its time.
    wait = next((wait for wait in agent.waits if key in (wait.key, wait.at.isoformat())), None)
    return (wait.kind, wait.label, wait.reason or "") if wait else None


def _message(notification: Notification, text: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"text": text, "type": notification.topic, "timestamp": notification.created_at, "data": data}
