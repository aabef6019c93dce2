"""Checks hash chains, one link at a time, whether they come from a database or from an export."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Generic, Protocol, TypeVar

import orjson

from todoboard.events import chain, feeds

ERASURE = "erasure"
SESSION_ERASED = "session_erased"


class Stored(chain.Sealed, Protocol):
    """A stored link of any hash chain."""

    @property
    def payload(self) -> str: ...
    @property
    def salt(self) -> str: ...
    @property
    def hash(self) -> str: ...


class StoredEvent(Stored, chain.Envelope, Protocol):
    """A stored link of a session's hash chain."""


L = TypeVar("L", bound=Stored)


class AlteredError(Exception):
    """A chain failed verification. The message names the first link that is not as it was written."""


def remains_digest(payload: str) -> str:
    """Return the digest of an erased event's remaining payload, as its erasure records it."""
    return sha256(payload.encode()).hexdigest()


@dataclass
class Survey:
    """The counts and head hashes that a verification has collected so far."""

    wanted: Collection[str] = ()
    """Head hashes that were kept elsewhere."""
    found: set[str] = field(default_factory=set)
    heads: dict[str, str] = field(default_factory=dict)
    """By the chain's name."""
    erased_sessions: dict[str, str] = field(default_factory=dict)
    """Their last heads, by id."""
    sessions: int = 0
    events: int = 0
    erased: int = 0
    project_records: int = 0


class _Check(Generic[L]):
    def __init__(self, name: str, head: str, link: Callable[[str, L], str], seen: Survey) -> None:
        self.name = name
        self.head = head
        self.length = 0
        self.seen = seen
        self._link = link

    def _follow(self, link: L) -> None:
        if link.seq != self.length + 1:
            raise self._altered(self.length + 1, f"is missing or out of order: event {link.seq} is in its place")
        try:
            content_fits = not link.salt or chain.payload_digest(link.salt, link.payload) == link.digest
            hash_fits = self._link(self.head, link) == link.hash
        except (TypeError, AttributeError):  # SQLite lets any column hold any type.
            raise self._altered(link.seq, "was altered: one of its values is of the wrong type") from None
        if not content_fits:
            raise self._altered(link.seq, f"({_label(link)}) was altered: its content does not match its digest")
        if not hash_fits:
            raise self._altered(link.seq, f"({_label(link)}) was altered or moved: its hash does not fit the chain")
        self.head, self.length = link.hash, link.seq
        if link.hash in self.seen.wanted:
            self.seen.found.add(link.hash)

    def finish(self, length: int, head: str) -> None:
        """`length` and `head` are what the chain's owner says of it."""
        if self.length < length:
            raise self._altered(self.length + 1, f"is missing: the log should have {length} events")
        if self.length > length:
            raise self._altered(length + 1, f"was added: the log should have {length} events")
        if length and self.head != head:
            raise self._altered(length, "is not the event that the log should end with")
        if length:
            self.seen.heads[self.name] = head

    def _altered(self, seq: int, fault: str) -> AlteredError:
        return AlteredError(f"Event {seq} of {self.name} {fault}.")


class SessionCheck(_Check[StoredEvent]):
    """Verifies a session's chain: `add` each event in order, then `finish`."""

    def __init__(self, session_id: str, session_name: str, seen: Survey) -> None:
        super().__init__(f"session {session_id}", chain.genesis(session_id, session_name), chain.link, seen)
        self._session_name = session_name
        self._unexplained: dict[int, str] = {}
        """Events without a salt, and digests of what is left of them, until an erasure accounts for them."""
        seen.sessions += 1

    def add(self, event: StoredEvent) -> None:
        self._follow(event)
        self.seen.events += 1
        if not event.salt:
            self.seen.erased += 1
            self._unexplained[event.seq] = remains_digest(event.payload)
        elif (event.feed, event.type) == (feeds.LOG_ENTRY, ERASURE):
            remains = _fields(event).get("remains")
            listed = remains if isinstance(remains, dict) else {}
            self._unexplained = {seq: left for seq, left in self._unexplained.items() if listed.get(str(seq)) != left}

    def finish(self, length: int, head: str) -> None:
        if self._unexplained:
            raise self._altered(min(self._unexplained), "was altered: no logged erasure accounts for its content")
        super().finish(length, head)

    def _altered(self, seq: int, fault: str) -> AlteredError:
        return AlteredError(f"Event {seq} of {self.name} ({self._session_name!r}) {fault}.")


class ProjectCheck(_Check[Stored]):
    """Verifies a project's chain: `add` each record in order, then `finish`."""

    def __init__(self, project_name: str, genesis: str, seen: Survey) -> None:
        super().__init__(f"project {project_name!r}", genesis, chain.project_link, seen)

    def add(self, record: Stored) -> None:
        if not record.salt:
            raise self._altered(record.seq, "was altered: a project's records are never erased")
        self._follow(record)
        self.seen.project_records += 1
        if record.type == SESSION_ERASED:
            fields = _fields(record)
            self.seen.erased_sessions[str(fields.get("id"))] = str(fields.get("head"))


def _label(link: Stored) -> str:
    call_id = getattr(link, "call_id", "")
    return f"{link.type!r}, call {call_id!r}" if call_id else repr(link.type)


def _fields(link: Stored) -> dict[str, object]:
    try:
        fields = orjson.loads(link.payload)
    except orjson.JSONDecodeError:
        return {}
    return fields if isinstance(fields, dict) else {}
