"""The messages for a person's own address, in ntfy's format or Slack's. Each links to the wait that it tells of."""

from base64 import b64encode
from typing import NamedTuple

import orjson

from sessions import access
from sessions.models import AgentSession, Notification, User, Webhook
from sessions.webhooks.messages import DETAIL_CHARS, TITLE_CHARS, Payload, inert, origin, unlinked, wait_of
from todoboard.events.shortening import shorten


class _News(NamedTuple):
    headline: str
    title: str
    lines: list[str]
    url: str


def payload_for(notification: Notification, person: User) -> Payload | None:
    """Return None if the wait is over, or no longer this person's to hear of."""
    if (news := _news(notification, person)) is None:
        return None
    return _for_ntfy(news) if notification.webhook.format == Webhook.Format.NTFY else _for_slack(news)


def _news(notification: Notification, person: User) -> _News | None:
    if (agent := notification.session) is None:
        return _News("This is a test", "todoboard", ["Your agents' waits will arrive here."], origin() + "/")
    if not _is_theirs(agent.root, person) or (wait := wait_of(notification, agent)) is None:
        return None
    url = f"{origin()}{agent.root.get_absolute_url()}#wait-{wait.key}"
    if not notification.webhook.quotes_agents:
        return _News(wait.label, "one of your agents", ["Open the board to see what it asks."], url)
    where = shorten(" · ".join([agent.project.name, *agent.root.labels]), TITLE_CHARS)
    lines = [shorten(wait.reason or "", DETAIL_CHARS), where]
    return _News(wait.label, shorten(str(agent.root), TITLE_CHARS), [line for line in lines if line.strip()], url)


def _is_theirs(session: AgentSession, person: User) -> bool:
    """Asked as the message leaves, since a role may have changed while it waited."""
    projects = access.projects_of(person) if session.owner_id else access.owned_projects(person)
    return session.owner_id in (None, person.pk) and projects.filter(pk=session.project_id).exists()


def _for_slack(news: _News) -> Payload:
    lines = [f"*{news.headline}*: {inert(news.title)}", *map(inert, news.lines), f"<{news.url}|Open on the board>"]
    return Payload(orjson.dumps({"text": "\n".join(lines), "unfurl_links": False}))


def _for_ntfy(news: _News) -> Payload:
    """The limits on the lines keep the body under 4,096 bytes, past which ntfy would make it an attachment."""
    title = f"{news.headline}: {' '.join(news.title.split())}"
    headers = {"Content-Type": "text/plain; charset=utf-8", "Title": _header_text(title), "Click": news.url}
    return Payload("\n".join(map(unlinked, news.lines)).encode(), headers)


def _header_text(text: str) -> str:
    """ntfy decodes RFC 2047. `email.header` would fold a long title over several lines."""
    is_plain = text.isascii() and text.isprintable() and "=?" not in text
    return text if is_plain else f"=?UTF-8?B?{b64encode(text.encode()).decode()}?="
