"""Appending log entries (comments, verdicts, changes of access) to a session's or a project's hash chain."""

from enum import StrEnum

import orjson
from django.db import transaction
from django.utils import timezone

from sessions.log_entries.base import LogEntry, ProjectEntry, SessionEntry
from sessions.models import AgentSession, ApiKey, LogEvent, Policy, Project, ProjectEvent, User
from sessions.models.log import PERSON, Link
from sessions.privacy.patterns import Redactor
from sessions.signals import announce
from todoboard.events import chain, feeds
from todoboard.events.cleaning import clean
from todoboard.events.timing import after

_WRITTEN_BY_PEOPLE = ("text", "reason", "note", "choices")


class System(StrEnum):
    """The actor to record when no user or API key made the change."""

    COMMAND_LINE = "the command line"
    RETENTION = "retention"
    SERVER = "the server"
    SINGLE_SIGN_ON = "single sign-on"


Actor = User | ApiKey | System


@transaction.atomic
def record(session: AgentSession, entry: SessionEntry, by: Actor) -> LogEvent:
    """Append an entry to the session's log and apply it to the projections. The caller checks permissions."""
    root = AgentSession.objects.select_for_update().get(pk=session.root_id)
    now = after(root.received_at, timezone.now())
    link = LogEvent(
        session=root, seq=root.log_length + 1, agent=session.agent, feed=feeds.LOG_ENTRY, at=now, received_at=now
    )
    cleaned = type(entry).model_validate(_fill(link, entry, by, root.project_id))
    link.hash = chain.link(root.head or chain.genesis(str(root.uid), root.name), link)
    link.save()
    root.head, root.log_length, root.received_at = link.hash, link.seq, now
    root.save(update_fields=["head", "log_length", "received_at"])
    cleaned.project(link)
    announce([root])
    return link


@transaction.atomic
def record_in_project(project: Project, entry: ProjectEntry, by: Actor) -> ProjectEvent:
    """Append an entry to the project's log. Call it in the same transaction as the change that it records."""
    link = ProjectEvent(at=timezone.now())
    _fill(link, entry, by, project.pk)
    extend_project_log(project, link)
    return link


def extend_project_log(project: Project, link: ProjectEvent) -> None:
    """Save `link` as the next record of the project's hash chain."""
    # Without `no_key`, this would wait for every writer that is adding a row to the project.
    created_at = Project.objects.select_for_update(no_key=True).get(pk=project.pk).created_at
    last = project.log.order_by("seq").last()
    link.project, link.seq = project, last.seq + 1 if last else 1
    link.hash = chain.project_link(last.hash if last else chain.project_genesis(created_at), link)
    link.save()


def _fill(link: Link, entry: LogEntry, by: Actor, project_id: int) -> object:
    """Store the entry in `link`, cleaned and redacted like an agent's event, and return the stored fields."""
    fields = clean(entry.model_dump(mode="json"))
    written = [name for name in _WRITTEN_BY_PEOPLE if fields.get(name)]
    if written and (policy := Policy.objects.filter(pk=project_id).exclude(patterns="").first()):
        redactor = Redactor(policy.patterns)
        fields |= {name: redactor.value(fields[name]) for name in written}
    link.type, link.writer = entry.type, _name_of(by)
    link.payload, link.salt = orjson.dumps(fields).decode(), chain.new_salt()
    link.digest = chain.payload_digest(link.salt, link.payload)
    return fields


def _name_of(actor: Actor) -> str:
    if isinstance(actor, User):
        return PERSON + actor.username
    return actor.prefix if isinstance(actor, ApiKey) else actor.value
