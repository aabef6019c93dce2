"""Log entries about the log itself: erasures, retellings, restores, and a project's policy."""

from uuid import UUID

from sessions.log_entries.base import ProjectEntry, SessionEntry
from sessions.models import AgentSession, Erasure, Finding, LogEvent, Policy, Retelling
from todoboard.audit import findings
from todoboard.audit.rules import history_changed
from todoboard.audit.timeline import CallRef
from todoboard.events.types import EVENT, Event
from todoboard.events.verifying import ERASURE, SESSION_ERASED


class EventsErased(SessionEntry):
    type = ERASURE

    remains: dict[int, str]
    """For each erased position, a digest of the payload that is left. Verification reads this."""
    fingerprints: list[str] = []
    reason: str = ""

    def describe(self) -> str:
        positions = ", ".join(map(str, self.remains))
        return f"erased event{'s' * (len(self.remains) > 1)} {positions}{_because(self.reason)}"

    def project(self, record: LogEvent) -> None:
        erased = record.session.log.filter(salt="", seq__lte=max(self.remains)).exclude(call_id="")
        calls = {
            (agent, call) for seq, agent, call in erased.values_list("seq", "agent", "call_id") if seq in self.remains
        }
        Erasure.objects.create(
            record=record, session=record.session, calls=sorted(calls), fingerprints=self.fingerprints
        )
        Policy.objects.update_or_create(project_id=record.session.project_id, defaults={"has_erasures": True})


class CallRetold(SessionEntry):
    """Written by the server, in the name of the key that sent the later account. The first goes on counting."""

    type = "call_retold"

    of: int
    """The position of the first account."""
    parts: list[str]
    event_type: str
    account: dict[str, object]
    """The later event's payload."""

    def describe(self) -> str:
        return f"sent event {self.of} again, with a different {_listed(self.parts)}"

    def as_event(self, original: LogEvent, session_name: str) -> Event:
        envelope = {"session": session_name, "type": self.event_type, "call_id": original.call_id}
        return EVENT.validate_python(self.account | envelope)

    def project(self, record: LogEvent) -> None:
        original = record.session.log.get(seq=self.of)
        Retelling.objects.create(record=record, original=original)
        agents = AgentSession.objects.filter(project=record.session.project_id, name=record.session.name)
        agent = agents.get(agent=record.agent)
        call = agent.calls.filter(call_id=original.call_id).first()
        headline, cited = (call.headline or call.tool) if call else "", CallRef(agent.agent, original.call_id)
        found = history_changed.finding_for(cited, headline, original.feed, _listed(self.parts))
        if not agent.findings.filter(finding_id=found.id).exists():
            Finding.of(found, agent, record.at).save()


class SessionErased(ProjectEntry):
    type = SESSION_ERASED

    id: UUID
    events: int
    head: str
    reason: str = ""

    def describe(self) -> str:
        return f"erased session {self.id} ({findings.counted(self.events, 'event')}){_because(self.reason)}"


class SessionRestored(ProjectEntry):
    type = "session_restored"

    id: UUID
    head: str

    def describe(self) -> str:
        return f"restored session {self.id} from an export"


class InstallationRestored(ProjectEntry):
    type = "installation_restored"

    def describe(self) -> str:
        return "restored this project from an export"


class RetentionSet(ProjectEntry):
    type = "retention_set"

    days: int | None

    def describe(self) -> str:
        return f"set retention to {findings.counted(self.days, 'day')}" if self.days else "turned retention off"


class PatternsSet(ProjectEntry):
    """Only counts, because a pattern may well be the secret itself."""

    type = "patterns_set"

    added: int
    removed: int

    def describe(self) -> str:
        return f"changed the redaction patterns: {self.added} added, {self.removed} removed"


def _because(reason: str) -> str:
    return f": {reason}" if reason else ""


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
