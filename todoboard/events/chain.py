"""The hash chain over a session's log.

Each link covers the event's envelope and a salted digest of its payload, never the payload itself.
So a payload and its salt can be erased, leaving nothing to guess against, and the chain still verifies.
"""

import secrets
from datetime import UTC, datetime
from hashlib import sha256
from typing import Protocol

import orjson

VERSION = 1


class Sealed(Protocol):
    """The fields that a link's hash covers in every chain."""

    @property
    def seq(self) -> int: ...
    @property
    def type(self) -> str: ...
    @property
    def at(self) -> datetime: ...
    @property
    def writer(self) -> str: ...
    @property
    def digest(self) -> str: ...


class Envelope(Sealed, Protocol):
    """The fields that a link's hash covers in a session's chain."""

    @property
    def agent(self) -> str: ...
    @property
    def feed(self) -> str: ...
    @property
    def source_id(self) -> str: ...
    @property
    def call_id(self) -> str: ...
    @property
    def received_at(self) -> datetime: ...


def new_salt() -> str:
    """Return a random salt for one payload's digest."""
    return secrets.token_hex(16)


def payload_digest(salt: str, payload: str) -> str:
    """Return the salted digest of a payload, which the chain covers in place of the payload."""
    return sha256((salt + payload).encode()).hexdigest()


def genesis(session_id: str, session_name: str) -> str:
    """Return the hash before a session's first event, which ties the chain to that session."""
    return _hash(VERSION, session_id, session_name)


def link(previous: str, event: Envelope) -> str:
    """Return the hash of an event, given the hash of the one before it."""
    return _hash(
        VERSION,
        previous,
        event.seq,
        event.type,
        event.agent,
        event.feed,
        event.source_id,
        event.call_id,
        _timestamp(event.at),
        _timestamp(event.received_at),
        event.writer,
        event.digest,
    )


def project_genesis(created_at: datetime) -> str:
    """The hash before a project's first record. A project may be renamed, so its name is no part of it."""
    return _hash(VERSION, _timestamp(created_at))


def project_link(previous: str, record: Sealed) -> str:
    """Return the hash of a project's record, given the hash of the one before it."""
    return _hash(VERSION, previous, record.seq, record.type, _timestamp(record.at), record.writer, record.digest)


def _hash(*fields: str | int) -> str:
    return sha256(orjson.dumps(fields)).hexdigest()


def _timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
