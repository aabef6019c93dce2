"""The spool: an on-disk queue of events, kept until the server has them. Standard library only.

Each server and key has a folder of its own, so an event can go nowhere else:

    spool-v1/DIGEST/destination.json   the address and key
                    queue/             one file per append, named by time; writers need no lock
                    following/         the transcripts to follow
                    processes/         the process that runs each session
                    catching-up/       transcripts whose end a second look is waiting for
                    inbox/, locks/     receipts that the server does not have yet, and who is fetching
                    sender.lock, sender.log, status.json
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from itertools import count

from todoboard.client.connection import Connection
from todoboard.client.folders import client_folder
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.limits import MIB
from todoboard.sources.hooks.stamps import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from todoboard.events.types import RawEvent

MAX_BYTES = 256 * MIB
_BLOCK_BYTES = 4096
_VERSION = 1
_DRAFT = ".tmp"
_serial = count()


class Spool:
    """The queue for one server and key."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.queue = os.path.join(folder, "queue")
        self.lock_path = os.path.join(folder, "sender.lock")
        self.log_path = os.path.join(folder, "sender.log")

    @classmethod
    def of(cls, connection: Connection) -> Spool:
        """The spool for this server and key, created if need be."""
        spool = cls(os.path.join(_root(), digest(connection.url, connection.key)))
        if not spool.exists():
            for folder in (client_folder(), _root(), spool.folder, spool.queue):
                os.makedirs(folder, mode=0o700, exist_ok=True)
            spool.write("destination.json", {"url": connection.url, "key": connection.key})
        return spool

    @classmethod
    def all(cls) -> list[Spool]:
        return [spool for name in _listing(_root()) if (spool := cls(os.path.join(_root(), name))).exists()]

    def exists(self) -> bool:
        return os.path.isdir(self.queue) and bool(self.read("destination.json"))

    def connection(self) -> Connection:
        destination = self.read("destination.json")
        return Connection(destination.get("url", ""), destination.get("key", ""))

    def append(self, events: Iterable[RawEvent]) -> str:
        """Redact and store events that already have an id and a time. Returns the record's name."""
        name = os.path.join("queue", f"{time.time_ns():020}-{os.getpid()}-{next(_serial):09}.json")
        self.write(name, {"events": [_cleaned(event) for event in events]})
        return name

    def records(self) -> list[str]:
        """The names of the undelivered records, oldest first."""
        return self.names("queue")

    def events_in(self, record: str) -> list[RawEvent] | None:
        """A record's events: none if it has just been delivered and removed, and None if it is damaged."""
        events = self.read(record).get("events")
        if isinstance(events, list) and all(isinstance(event, dict) for event in events):
            return events
        return None if os.path.exists(self.path(record)) else []

    def follow(self, transcript: str, agent: str, folder: str | None) -> None:
        """Ask the sender to follow a transcript. The note's time says when its agent was last heard from."""
        name = os.path.join("following", f"{digest(transcript)}.json")
        try:
            os.utime(self.path(name))
        except FileNotFoundError:
            self.write(name, {"path": os.path.abspath(transcript), "agent": agent, "folder": folder})

    def ask_to_catch_up(self, transcript: str) -> str:
        """Leave a note, which the sender removes once it has delivered all that a followed transcript holds now."""
        name = os.path.join("catching-up", f"{digest(transcript)}.json")
        self.write(name, {"following": os.path.join("following", os.path.basename(name))})
        return name

    def unfollow(self, agent: str) -> None:
        for name in self.names("following"):
            if self.read(name).get("agent") == agent:
                self.remove(name)

    def trim(self, limit: int = MAX_BYTES) -> int:
        """Drop the oldest records until the rest fit the cap on disk, and return how many went."""
        dropped = used = 0
        for name in reversed(self.records()):
            used += -(-self.size(name) // _BLOCK_BYTES) * _BLOCK_BYTES
            if used > limit:
                self.remove(name)
                dropped += 1
        return dropped

    def discard_if_empty(self) -> bool:
        """Delete the spool with its copy of the key, which also ends its sender."""
        import shutil

        if self.records():
            return False
        shutil.rmtree(self.folder, ignore_errors=True)
        return True

    def names(self, subfolder: str) -> list[str]:
        found = _listing(os.path.join(self.folder, subfolder))
        return [os.path.join(subfolder, name) for name in found if not name.endswith(_DRAFT)]

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def read(self, name: str) -> dict[str, Any]:
        """A file's contents; empty if it is gone, or was cut short by a power failure."""
        try:
            with open(self.path(name), "rb") as file:
                return dict(json.loads(file.read()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def write(self, name: str, contents: dict[str, Any]) -> None:
        """Replace a file in one step. Fails rather than bring back a spool that was deleted."""
        path = self.path(name)
        if not os.path.isdir(os.path.dirname(path)) and os.path.dirname(name):
            with suppress(FileExistsError):
                os.mkdir(os.path.dirname(path), 0o700)
        draft = f"{path}.{os.getpid()}-{next(_serial)}{_DRAFT}"
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(json.dumps({"version": _VERSION, **contents}, separators=(",", ":")).encode())
            os.replace(draft, path)
        except OSError:
            with suppress(OSError):
                os.unlink(draft)
            raise

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.path(name))

    def size(self, name: str) -> int:
        try:
            return os.path.getsize(self.path(name))
        except FileNotFoundError:
            return 0

    def age(self, name: str) -> float:
        """Seconds since a file was last written; infinite if there is none."""
        try:
            return time.time() - os.path.getmtime(self.path(name))
        except FileNotFoundError:
            return float("inf")


def _root() -> str:
    return os.path.abspath(os.path.join(client_folder(), f"spool-v{_VERSION}"))


def _listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _cleaned(event: RawEvent) -> RawEvent:
    event = {name: value for name, value in event.items() if value is not None}
    try:
        return clean_event(event)
    except TooDeepError as error:  # That the call happened is still worth knowing.
        nested = [name for name, value in event.items() if isinstance(value, dict | list)]
        return clean_event(event | dict.fromkeys(nested, f"[left out by todoboard: {error}]"))
