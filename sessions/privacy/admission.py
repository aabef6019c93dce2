"""Applies a project's redaction patterns and earlier erasures to incoming events, before they are stored."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet
from django.utils.crypto import salted_hmac

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import AgentSession, ErasedSession, Erasure, Policy
from sessions.privacy.patterns import Redactor
from todoboard.events.excising import Trace, excised_event
from todoboard.events.remains import content_of, gists_of, remains_of, shares_call_ids
from todoboard.events.types import CallEvent, CommitEvent, Event


def fingerprints_of(session: AgentSession, event: Event) -> set[str]:
    """Return keyed digests of an event that is being erased, by which later copies are recognised."""
    return {_fingerprint(session, gist, shares_call_ids(event)) for gist in gists_of(event)}


def trace_of(session: AgentSession, text: str) -> Trace:
    """Return a keyed digest of a text that is being erased, by which it is recognised in the session's later events."""
    return Trace.of(text, _trace_key(session))


def _trace_key(session: AgentSession) -> bytes:
    return salted_hmac("erasure:trace", str(session.uid), algorithm="sha256").digest()


def _fingerprint(session: AgentSession, gist: str, by_call_id: bool) -> str:
    # Keyed with the server's secret, so that the database alone gives nothing to guess against.
    return salted_hmac(f"erasure:{session.uid}:{by_call_id}", gist, algorithm="sha256").hexdigest()[:24]


class Admission:
    """The privacy filter for one batch of writes. It costs one query, and two more after any erasure."""

    def __init__(self, names: Collection[tuple[int, str]], sessions: Collection[AgentSession]) -> None:
        """`names` are the projects and names that the batch addresses, and `sessions` those that exist."""
        project_ids = {project_id for project_id, _ in names}
        policies = _policies(project_ids)
        self._patterns = {pk: patterns for pk, patterns, _ in policies if patterns}
        self._erasing = {pk for pk, _, has_erasures in policies if has_erasures}
        self._erased_until: dict[tuple[int, str], datetime] = {}
        self._undated: dict[tuple[int, str], set[str]] = defaultdict(set)
        self._calls: set[tuple[int, str, str]] = set()
        self._fingerprints: dict[int, dict[str, datetime]] = {}
        """By session, each with the time of its erasure."""
        self._traces: dict[int, list[Trace]] = defaultdict(list)
        if self._erasing:
            self._look_up_erasures(names, sessions)

    def _look_up_erasures(self, names: Collection[tuple[int, str]], sessions: Collection[AgentSession]) -> None:
        by_digest = {(pk, ErasedSession.digest_of(name)): (pk, name) for pk, name in names if pk in self._erasing}
        wanted = {pk: [digest for project, digest in by_digest if project == pk] for pk in self._erasing}
        for erased in candidates(_erased_sessions, wanted):
            if name := by_digest.get((erased.project_id, erased.name_digest)):
                self._erased_until[name] = erased.erased_at
                self._undated[name].update(erased.undated)
        for erasure in Erasure.objects.filter(session__in=sessions).annotate(at=F("record__at")).order_by("at"):
            self._calls.update((erasure.session_id, agent, call_id) for agent, call_id in erasure.calls)
            if erasure.trace:
                self._traces[erasure.session_id].append(Trace.model_validate(erasure.trace))
            self._fingerprints.setdefault(erasure.session_id, {}).update(
                dict.fromkeys(erasure.fingerprints, erasure.at)
            )

    @property
    def terms(self) -> object:
        """Equal for two filters that treat new sessions alike."""
        return self._patterns, self._erased_until, self._undated

    def is_of_erased_session(self, project_id: int, event: Event, source_id: str) -> bool:
        """Whether an event predates its session's erasure. Later events under that name start a new session."""
        name = (project_id, event.session)
        if (until := self._erased_until.get(name)) is None:
            return False
        if event.at and event.at <= until:
            return True
        return ErasedSession.digest_of(event.agent or "", event.feed, source_id) in self._undated[name]

    def redactor(self, project_id: int) -> Redactor | None:
        """Return a redactor for the project's own patterns, if it has any."""
        return Redactor(self._patterns[project_id]) if project_id in self._patterns else None

    def without_erased_content(self, session: AgentSession, event: Event) -> Event:
        """Return the event without any erased text, or only its remains if it is a copy of something erased."""
        for trace in self._traces.get(session.pk, ()):
            content = event.model_dump(mode="json", include=set(content_of(event)))
            if text := trace.find(list(content.values()), _trace_key(session)):
                event = excised_event(event, text) or remains_of(event)
        return self._unless_a_copy(session, event)

    def _unless_a_copy(self, session: AgentSession, event: Event) -> Event:
        if (fingerprints := self._fingerprints.get(session.pk)) is None:
            return event
        call = (session.pk, event.agent or "", event.call_id) if isinstance(event, CallEvent) else None
        made_by = (session.pk, event.agent or "", event.call_id) if isinstance(event, CommitEvent) else call
        if made_by in self._calls:
            return remains_of(event)
        kinds = [False] if shares_call_ids(event) else [False, True]
        marks = (_fingerprint(session, gist, kind) for gist in gists_of(event) for kind in kinds)
        erased_at = max((fingerprints[mark] for mark in marks if mark in fingerprints), default=None)
        # What happened after the erasure is no copy. Without a time, only a message's words are taken to be one.
        if erased_at is None or (event.at > erased_at if event.at else call):
            return event
        if call:
            self._calls.add(call)  # Its result is a copy too.
        return remains_of(event)


@prepared
def _policies(projects: Collection[int]) -> QuerySet[Policy, Any]:
    return Policy.objects.filter(pk__in=projects).values_list("pk", "patterns", "has_erasures")


@prepared
def _erased_sessions(projects: Collection[int], digests: Collection[str]) -> QuerySet[ErasedSession]:
    return ErasedSession.objects.filter(project__in=projects, name_digest__in=digests).order_by("erased_at")
