"""Plays one script as a live agent, which listens to the board between its cues."""

import time
from datetime import UTC, datetime, timedelta

from sessions.demo.script import Script
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.remote.channel import POLL_SECONDS, Channel
from todoboard.client.remote.request import MESSAGE, STOP, Answer
from todoboard.client.remote.setting import TEAM
from todoboard.events.types import RawEvent

# As with the real agents.
_NEVER_STOPPED = {"codex"}
_NEVER_WOKEN = {"gemini-cli", "lovia"}
_REPLY = "I got your message. I am a scripted agent, so I cannot act on it, but a real one would."


class Player:
    def __init__(self, script: Script, connection: Connection, start: datetime) -> None:
        self._script, self._connection, self._start = script, connection, start
        self._channel = Channel(connection, script.name, who=lambda: TEAM)
        self._played = 0
        self.has_ended = False

    def due(self) -> list[RawEvent]:
        """Take the events whose time has come."""
        now = self._second
        cues = [(second, event) for second, event in self._script.cues[self._played :] if second <= now]
        self._played += len(cues)
        self.has_ended |= any(event.get("state") == "ended" and "agent" not in event for _, event in cues)
        return [{**event, "at": (self._start + timedelta(seconds=second)).isoformat()} for second, event in cues]

    def play(self) -> None:
        """Raises `ClientError` once the server has gone."""
        with Delivery(self._connection) as delivery:
            while not self.has_ended:
                delivery.send(self._listen() + self.due())

    def _listen(self) -> list[RawEvent]:
        """Wait for the next cue or for a person. Returns the events that answer a message or a stop."""
        upcoming = self._script.cues[self._played :]
        pause = min(upcoming[0][0] - self._second if upcoming else POLL_SECONDS, POLL_SECONDS)
        request = None if upcoming else self._script.request
        if not (upcoming or request) and self._script.source in _NEVER_WOKEN:
            self.has_ended = True
            return []
        instructions = [MESSAGE] if self._script.source in _NEVER_STOPPED else [MESSAGE, STOP]
        heard = self._channel.poll(request, accepts=[] if request else instructions, wait=max(pause, 0))
        self._channel.acknowledge(heard.answers)
        if not heard.is_open and not heard.answers:  # As when an owner has erased the session.
            time.sleep(max(pause, 0))
        return [event for answer in heard.answers for event in self._take(answer)]

    def _take(self, answer: Answer) -> list[RawEvent]:
        address = {"session": self._script.name}
        if answer.action == MESSAGE:
            return [{**address, "type": "message", "role": "assistant", "text": _REPLY}]
        if answer.action == STOP:
            self._played, self._script.request = len(self._script.cues), None
            return [{**address, "type": "state", "state": "idle", "background": []}]
        self._script.go_on(answer, self._second)
        return []

    @property
    def _second(self) -> float:
        return (datetime.now(UTC) - self._start).total_seconds()
