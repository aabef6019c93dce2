"""Log entries about the log itself: erasures, retellings, restores, and a project's policy."""

from uuid import UUID

from pydantic import BaseModel

from sessions.log_entries.base import ProjectEntry, SessionEntry
from sessions.models import AgentSession, Erasure, Finding, LogEvent, PlanVerdict, Policy, Retelling, Ruling, SecondLook
from todoboard.audit import findings
from todoboard.audit.rules import history_changed
from todoboard.audit.timeline import CallRef
from todoboard.events.excising import Trace
from todoboard.events.types import EVENT, Event
from todoboard.events.verifying import ERASURE, SESSION_ERASED
from todoboard.plans.content import PlanContent


class Anchors(BaseModel):
    """What reviews refer to after an erasure has renamed their steps and findings. Keys are the reviews' positions."""

    comments: dict[int, str] = {}
    """Step ids."""
    findings: dict[int, tuple[str, str]] = {}
    """For rulings and second looks: the finding's id and basis."""
    verdicts: dict[int, PlanContent] = {}

    def apply(self, root: AgentSession) -> None:
        for seq, step_id in self.comments.items():
            root.all_comments.filter(seq=seq).update(step_id=step_id)
        for seq, (finding_id, basis) in self.findings.items():
            at = {"record__session": root, "record__seq": seq}
            Ruling.objects.filter(**at).update(finding_id=finding_id, basis=basis)
            SecondLook.objects.filter(**at).update(finding_id=finding_id)
        for seq, content in self.verdicts.items():
            verdict = PlanVerdict.objects.filter(record__session=root, record__seq=seq)
            verdict.update(content_data=content.model_dump(mode="json"))


class EventsErased(SessionEntry):
    type = ERASURE

    remains: dict[int, str]
    """For each erased position, a digest of the payload that is left. Verification reads this."""
    fingerprints: list[str] = []
    reason: str = ""
    excised: list[int] = []
    """The positions that lost only one text, and kept the rest."""
    trace: Trace | None = None
    anchors: Anchors = Anchors()

    def describe(self) -> str:
        positions = ", ".join(map(str, self.remains))
        events = f"{'a text from ' * bool(self.excised)}event{'s' * (len(self.remains) > 1)}"
        return f"erased {events} {positions}{_because(self.reason)}"

    def project(self, record: LogEvent) -> None:
        erased = record.session.log.filter(salt="", seq__lte=max(self.remains)).exclude(call_id="")
        whole = self.remains.keys() - self.excised
        calls = {(agent, call) for seq, agent, call in erased.values_list("seq", "agent", "call_id") if seq in whole}
        trace = self.trace and self.trace.model_dump()
        Erasure.objects.create(
            record=record, session=record.session, calls=sorted(calls), fingerprints=self.fingerprints, trace=trace
        )
        self.anchors.apply(record.session)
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
        if record.session.is_rebuilding:
            return  # The rebuild projects every entry again at its end, when the call is there.
        agents = AgentSession.objects.filter(project=record.session.project_id, name=record.session.name)
        agent = agents.get(agent=record.agent)
        cited = CallRef(agent.agent, original.call_id)
        earlier = agent.findings.filter(kind=history_changed.RULE.kind).first()
        calls = list(dict.fromkeys([*(earlier.calls if earlier else ()), cited]))
        call = agent.calls.filter(call_id=original.call_id).first()
        headline = (call.headline or call.tool) if call else ""
        found = history_changed.finding_for(calls, headline, original.feed, _listed(self.parts))
        row = Finding.of(found, agent, earlier.at if earlier else record.at)
        # Each retelling is new evidence, even of a call that is listed already.
        row.pk, row.basis = earlier.pk if earlier else None, f"retelling {record.seq}"
        row.save()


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
