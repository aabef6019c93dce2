"""The event builder that readers use: one `Thread` for each agent or subagent in a transcript."""

from collections.abc import Iterator
from dataclasses import field
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from pydantic.dataclasses import dataclass

from todoboard.events import feeds
from todoboard.events.timing import after
from todoboard.events.types import RawEvent, Role, WaitKind
from todoboard.sources.base.call_names import CallNames
from todoboard.sources.base.values import digest, fitted, moment, string

_WAITS_REMEMBERED = 20


class Wait(BaseModel):
    """A request that is waiting for a person."""

    call_id: str
    """Its call, or else the name of the message that holds it."""
    kind: WaitKind
    reason: str
    blocking: bool = True
    """False if it outlasts its call and its turn, until the next prompt."""
    is_call: bool = True


# Not a model, whose fields cost many times more to set.
@dataclass
class Thread:
    """Builds one agent's events, with stable ids and increasing times, so that the file's order holds.

    An event with no time of its own follows the last one at once. That is how states are timed: whatever a hook
    says about the same moment is later, and wins.
    """

    session: str
    agent: str | None = None
    clock: datetime | None = None
    labels: dict[str, str] = field(default_factory=dict)
    last_id: str = ""
    busy: bool = False
    ended: bool = False
    waits: list[Wait] = field(default_factory=list)
    wait: Wait | None = None
    """Set only by a position that an earlier release saved."""
    call_names: CallNames = field(default_factory=CallNames)

    def __post_init__(self) -> None:
        if self.wait:
            self.waits, self.wait = [self.wait], None

    def ask(self, wait: Wait) -> None:
        """Note a request for a person. It is announced only if it is still open at the end of a growing file."""
        kept = [known for known in self.waits if not known.kind == wait.kind == "plan"]
        self.waits = [*kept, wait][-_WAITS_REMEMBERED:]

    def answered(self, call_id: str, at: object) -> Iterator[RawEvent]:
        """Yield the state event that ends a call's wait for permission, ahead of the call's result."""
        self.waits = [wait for wait in self.waits if (wait.call_id, wait.kind) != (call_id, "permission")]
        yield self._event("state", f"answered:{call_id}", at, {"state": "working", "call_id": fitted(call_id)})

    def describe(self, at: object, **labels: object) -> Iterator[RawEvent]:
        """Yield a session event if any label has changed."""
        news = {
            name: text for name, value in labels.items() if (text := string(value)) and text != self.labels.get(name)
        }
        if news:
            self.labels.update(news)
            yield self._event("session", f"session:{digest(news, at or self.last_id)}", at, news)

    def advance(self, at: object) -> None:
        """Move the clock to `at`, and in any case forward."""
        if time := moment(at) or self.clock:
            self.clock = after(self.clock, time)

    def message(self, name: str, at: object, role: Role, text: str, **fields: Any) -> RawEvent:
        if role == "user":
            self.busy, self.waits = True, []
        return self._activity("message", f"message:{name}", at, {"role": role, "text": text, **fields})

    def call(self, call_id: str, at: object, tool: str, arguments: Any, **fields: Any) -> RawEvent:
        self.busy = True
        fields = {"call_id": fitted(call_id), "tool": tool, "input": arguments, **fields}
        return self._activity("tool_call", f"call:{call_id}", at, fields)

    def result(self, call_id: str, at: object, output: Any, **fields: Any) -> RawEvent:
        if self.waits:
            self.waits = [wait for wait in self.waits if wait.call_id != call_id or not wait.blocking]
        fields = {"call_id": fitted(call_id), "output": output, **fields}
        return self._activity("tool_result", f"result:{call_id}", at, fields)

    def exit(self, call_id: str, at: object, code: int, **fields: Any) -> RawEvent:
        """The event for an exit code that is recorded separately from the command's result."""
        fields = {"call_id": fitted(call_id), "exit_code": code, **fields}
        return self._activity("tool_result", f"exit:{call_id}", at, fields)

    def marker(self, name: str, at: object, kind: str, text: str | None = None) -> RawEvent:
        return self._event("marker", f"{kind}:{name}", at, {"kind": kind, "text": text})

    def end_turn(self, error: str | None = None) -> Iterator[RawEvent]:
        """Yield the state event that ends the current turn, if one is open. `error` is what cut it short."""
        if self.busy or error:
            self.busy, self.waits = False, [wait for wait in self.waits if not wait.blocking]
            # Nobody types into a subagent, so it is never a person's turn there.
            fields = {"state": "ended" if self.agent else "idle", "reason": error or None, "failed": bool(error)}
            yield self._event("state", f"turn:{self.last_id}", None, fields)

    def announce_waits(self) -> Iterator[RawEvent]:
        """Yield a "waiting" state event for each open request."""
        for wait in self.waits:
            fields = {"state": "waiting", "kind": wait.kind, "reason": wait.reason}
            fields |= {"call_id": fitted(wait.call_id)} if wait.is_call else {}
            event = self._event("state", f"waiting:{wait.call_id}", None, fields)
            yield event if wait.blocking else event | {"blocking": False}

    def end(self) -> Iterator[RawEvent]:
        """Yield the "ended" state event, once."""
        if not self.ended and (self.last_id or self.labels):
            self.ended, self.waits = True, []
            yield self._event("state", f"ended:{self.last_id}", None, {"state": "ended"})

    def _activity(self, kind: str, name: str, at: object, fields: dict[str, Any]) -> RawEvent:
        self.last_id, self.ended = fitted(name), False
        return self._event(kind, name, at, fields)

    def _event(self, kind: str, name: str, at: object, fields: dict[str, Any]) -> RawEvent:
        event = {"session": self.session, "feed": feeds.TRANSCRIPT, "type": kind, "id": fitted(name)}
        if self.agent:
            event["agent"] = self.agent
        self.advance(at)
        if self.clock:
            event["at"] = self.clock.isoformat()
        return event | {key: value for key, value in fields.items() if value is not None and value is not False}
