"""Watches the processes that hooks have noted, and ends the session of an agent that died without saying so."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from todoboard.client import processes
from todoboard.client.spool import Spool
from todoboard.events import feeds
from todoboard.events.types import RawEvent
from todoboard.sources.hooks.stamps import digest, iso_time

_LOOK_SECONDS = 0.5
_WATCH_SECONDS = 24 * 3600
# How long a process must outlive a hook to be taken for its agent, and not for a script around the hook.
_SURVIVAL_SECONDS = 30
_SURVIVAL_SECONDS_WITHOUT_RIVAL = 0.5
# While the server is away, the sender looks less often.
_LONGEST_GAP_SECONDS = 60


class AgentWatch:
    """The watch over one spool's agents. A process that is not known to be the agent ends nothing."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._next_look = 0.0
        self._watches: dict[str, _Watch] = {}
        self._asked: set[str] = set()

    @property
    def has_waiting_agent(self) -> bool:
        """Whether a watched agent may be waiting for a person, who can take hours."""
        recent = (watch for watch in self._watches.values() if time.monotonic() - watch.began < _WATCH_SECONDS)
        return any(watch.note["waits"] or watch.note["session"] in self._asked for watch in recent)

    def observe(self, events: Iterable[RawEvent]) -> None:
        """Learn of the waits that only a transcript reports, or that a later hook did not end."""
        for event in events:
            if event.get("state") == "waiting":
                self._asked.add(str(event.get("session")))
            elif event.get("role") == "user" and not event.get("agent"):
                self._asked.discard(str(event.get("session")))

    def poll(self) -> None:
        """Spool the end of each session whose agent is gone."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        earlier, self._watches = self._watches, {}
        for name in self._spool.names(processes.FOLDER):
            note = self._spool.read(name)
            if note and note.get("place") == processes.place():
                watch = earlier[name] if name in earlier and earlier[name].note == note else _Watch(note)
                self._look_at(name, watch)
            elif self._spool.age(name) > _WATCH_SECONDS:
                self._spool.remove(name)

    def _look_at(self, name: str, watch: "_Watch") -> None:
        agent = watch.agent()
        if agent and not processes.is_running(agent):
            self._end(name, watch.note)
        elif not any(map(processes.is_running, watch.note["ancestors"])):
            self._spool.remove(name)
        else:
            self._watches[name] = watch
            with suppress(FileNotFoundError):
                os.utime(self._spool.path(name))  # So that a later sender knows when it was last seen alive.

    def _end(self, name: str, note: dict[str, Any]) -> None:
        unseen_for = self._spool.age(name)
        if self._spool.read(name) != note:  # The agent said goodbye, or has been resumed.
            return
        at = time.time() - max(unseen_for - _LONGEST_GAP_SECONDS, 0)
        event = {"session": note["session"], "type": "state", "state": "ended", "reason": "Its process is gone."}
        self._spool.append([event | {"feed": feeds.HOOK, "id": f"gone:{digest(note)}", "at": iso_time(int(at * 1e6))}])
        self._spool.remove(name)


class _Watch:
    """One note, and what has been learnt since of which of its processes is the agent."""

    def __init__(self, note: dict[str, Any]) -> None:
        self.note = note
        self.began = time.monotonic()
        self._hook_ended_at: float | None = None
        self._survivor: str | None = None

    def agent(self) -> str | None:
        """The nearest ancestor that has outlived the hook, or else the nearest that two hooks had in common."""
        lasting: str | None = next(iter(self.note["lasting"]), None)
        hook = self.note.get("hook")
        if self._survivor is None and hook and not processes.is_running(hook):
            self._hook_ended_at = self._hook_ended_at or time.monotonic()
            is_urgent = self.note["waits"] and not lasting
            needed = _SURVIVAL_SECONDS_WITHOUT_RIVAL if is_urgent else _SURVIVAL_SECONDS
            if time.monotonic() - self._hook_ended_at >= needed and (not lasting or processes.is_running(lasting)):
                self._survivor = next(filter(processes.is_running, self.note["ancestors"]), None)
        return self._survivor or lasting
