"""Follows the transcripts that hooks have named, for the text, tokens and exit codes that hooks lack."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from todoboard.client import settings
from todoboard.client.errors import ClientError
from todoboard.client.importing.follower import Follower
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.events.types import RawEvent
from todoboard.sources.files.problems import UnreadableFileError

logger = logging.getLogger("todoboard")

Receiver = Callable[[Sequence[RawEvent]], None]

# Agents write their transcript just after a hook, and Gemini CLI's plan comes from there.
_EAGER_FOR_SECONDS = 2
_EAGER_POLL_SECONDS = 0.1
_CALM_POLL_SECONDS = 1


class Transcripts:
    def __init__(self, spool: Spool, deliver: Receiver, observe: Receiver, idle_seconds: float) -> None:
        """`observe` gets the events with their content, and must keep that on this machine."""
        self._spool = spool
        self._deliver = deliver
        self._observe = observe
        self._idle_seconds = idle_seconds
        self._reading: tuple[Follower, Privacy] | None = None
        self._settings_time = 0
        self._next_look = 0.0
        self._read_at: dict[str, float] = {}

    def poll(self) -> bool:
        """Send at most one chunk of each transcript. True if any had new events."""
        moment = time.monotonic()
        if moment < self._next_look:
            return False
        # Listed before the reading, so that no note is answered by a look that came before it.
        awaited = {self._spool.read(note).get("following"): note for note in self._spool.names("catching-up")}
        due = [name for name in self._spool.names("following") if name in awaited or self._is_due(name, moment)]
        grown = [name for name in due if self._advance(name)]
        for name in awaited.keys() - grown:
            self._spool.remove(awaited[name])
        self._next_look = 0 if grown else moment + _EAGER_POLL_SECONDS
        return bool(grown)

    def close(self) -> None:
        if self._reading:
            self._reading[0].close()
        self._reading = None

    def _is_due(self, name: str, moment: float) -> bool:
        return self._spool.age(name) < _EAGER_FOR_SECONDS or moment - self._read_at.get(name, 0) >= _CALM_POLL_SECONDS

    def _advance(self, name: str) -> bool:
        note = self._spool.read(name)
        try:
            grew = bool(note) and self._send_piece(note["path"], note["folder"])
        except UnreadableFileError:  # Most often, not written yet.
            grew = False
        except ClientError:
            raise
        except Exception:  # A reader's fault must not stop the hooks' events.
            logger.exception("Could not read %r.", note.get("path"))
            self._forget(name)
            return False
        self._read_at[name] = time.monotonic()
        if grew:
            with suppress(FileNotFoundError):
                os.utime(self._spool.path(name))
        elif self._spool.age(name) > self._idle_seconds:
            self._forget(name)
        return grew

    def _send_piece(self, path: str, hook_folder: str | None) -> bool:
        if not os.path.isfile(path):  # Reading a pipe or a device could block for ever.
            return False
        follower, privacy = self._current()
        for chunk in follower.read(path):
            allowed = [e for e in chunk.events if privacy.allows(chunk.folders.get(e["session"], hook_folder))]
            self._deliver(list(privacy.filter(allowed)))
            self._observe(allowed)
            follower.commit(chunk)
            if chunk.events:
                return True
        return False

    def _current(self) -> tuple[Follower, Privacy]:
        """A new privacy choice applies at once."""
        changed_at = os.stat(settings.path()).st_mtime_ns if os.path.exists(settings.path()) else 0
        if self._reading is None or changed_at != self._settings_time:
            self.close()
            follower = Follower(self._spool.connection(), lambda p: logger.warning("%r", str(p)), end_quiet=False)
            self._reading, self._settings_time = (follower, Privacy.load()), changed_at
        return self._reading

    def _forget(self, name: str) -> None:
        self._spool.remove(name)
        self._read_at.pop(name, None)
