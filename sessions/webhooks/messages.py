"""The JSON body of a project's notification: `text` for Slack-compatible services, and the same facts as fields."""

import html
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson
from django.conf import settings

from sessions.models import AgentSession, Notification, Project
from sessions.models.answers import ENDS_ITS_PROMPT
from sessions.models.webhooks import Topic
from todoboard.events.shortening import shorten
from todoboard.events.waits.wait import Wait

TITLE_CHARS = 150
DETAIL_CHARS = 600
# Just inside whatever a chat service would turn into a mention or a link: @name, #channel, x://, x.com, [x](y).
_LIVE_SPOTS = re.compile(r"(?<=[@#:\]])(?=\S)|(?<=\S\.)(?=\w)")
_ZERO_WIDTH_SPACE = "\u200b"


class Payload(NamedTuple):
    body: bytes
    headers: Mapping[str, str] = {}
    """Those that differ from a JSON request's."""


def unlinked(text: str) -> str:
    """One line that reads the same, but cannot mention anyone or form a link."""
    return _LIVE_SPOTS.sub(_ZERO_WIDTH_SPACE, " ".join(text.split()))


def inert(text: str) -> str:
    """Escape text for a chat service."""
    return html.escape(unlinked(text), quote=False)


def origin() -> str:
    return str(settings.CONFIG.public_url or settings.CONFIG.local_url)


def wait_of(notification: Notification, agent: AgentSession) -> Wait | None:
    """The wait that a notification tells of, if it is still open and has no answer from the board."""
    key = notification.subject.removeprefix(Notification.WAIT)
    # An earlier release named a wait by its time.
    wait = next((wait for wait in agent.waits if key in (wait.key, wait.at.isoformat())), None)
    # An allowed call's wait may last until the call ends.
    answers = agent.root.all_answers.filter(wait_key=key, result__in=["", *ENDS_ITS_PROMPT])
    return wait if wait and not answers.exists() else None


def payload_for(notification: Notification, project: Project) -> Payload | None:
    """Build a notification's body, or return None if what it reports no longer holds."""
    if (agent := notification.session) is None:
        text = f"This is a test. Messages about {inert(project.name)} will arrive here. <{origin()}|Open the board>"
        return _message(notification, text, {"project": project.name, "url": origin()})
    if (summary := _summary_of(notification, agent)) is None:
        return None
    kind, headline, detail = summary
    title, detail = shorten(str(agent.root), TITLE_CHARS), shorten(detail, DETAIL_CHARS)
    url = origin() + agent.get_absolute_url()
    where = " · ".join([project.name, *(shorten(label, TITLE_CHARS) for label in agent.root.labels)])
    lines = [f"*{inert(headline)}*: {inert(title)}", inert(detail), f"{inert(where)} · <{url}|Open the session>"]
    data = {"project": project.name, "session": str(agent.uid), "url": url, "title": title}
    return _message(notification, "\n".join(filter(None, lines)), data | {"kind": kind, "detail": detail})


def _summary_of(notification: Notification, agent: AgentSession) -> tuple[str | None, str, str] | None:
    """The kind, headline and detail of a notification, or None if it is out of date."""
    if notification.topic == Topic.FINDING:
        finding = agent.findings.undismissed().filter(finding_id=notification.subject).first()
        return (finding.kind, finding.title, finding.message) if finding else None
    if not notification.is_wait:
        return None, "Review requested", ""
    wait = wait_of(notification, agent)
    return (wait.kind, wait.label, wait.reason or "") if wait else None


def _message(notification: Notification, text: str, data: dict[str, Any]) -> Payload:
    return Payload(
        orjson.dumps({"text": text, "type": notification.topic, "timestamp": notification.created_at, "data": data})
    )
