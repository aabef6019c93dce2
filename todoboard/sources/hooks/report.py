"""Collects the events of one hook payload, and gives each its id and time.

An id follows from what the event says, so a payload that comes twice counts once. States are the exception:
the same prompt may really be shown twice, and the server takes two reports of an open wait as one.
"""

from __future__ import annotations

from todoboard.events import feeds
from todoboard.sources.hooks.stamps import digest, iso_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from todoboard.events.types import RawEvent

_LAST_MILLISECOND = 2 * 10**14  # In the year 8307.


class Report:
    """The events of one hook payload, and the session, folder and transcript that it names."""

    def __init__(self, source: str, now: int) -> None:
        self.source = source
        self.events: list[RawEvent] = []
        self.session: str | None = None
        self.agent: str | None = None
        self.turn: object = None
        """Whatever tells this turn from others with the same words."""
        self.clock = now
        self.stated_time: str | None = None
        """The agent's own time for the payload, which then stands for the clock."""
        self.folder: str | None = None
        self.transcript: str | None = None

    def read_envelope(self, payload: dict[str, Any], project_folder: str | None = None) -> None:
        """Read the fields that Claude Code, Codex and Gemini CLI name alike."""
        self.session = text(payload.get("session_id"))
        self.agent = text(payload.get("agent_id"))
        self.folder = project_folder or text(payload.get("cwd"))
        self.transcript = text(payload.get("transcript_path"))

    def describe(self, **labels: str | None) -> None:
        """Add a session event with these labels."""
        self._add("session", f"session:{digest(self.turn, labels)}", source=self.source, **labels)

    def message(self, role: str, words: object, **fields: Any) -> None:
        if isinstance(words, str) and (words or fields):
            name = f"message:{digest(self.turn, role)}:{_hint_of(words) if self.turn else digest(words)}"
            self._add("message", name, role=role, text=words, **({"yields_to": feeds.TRANSCRIPT} | fields))

    def call(self, call_id: str, tool: object, arguments: Any, **fields: Any) -> None:
        name = f"call:{digest(call_id)}:{_hint_of(arguments)}"
        self._add("tool_call", name, call_id=call_id, tool=text(tool) or "unknown", input=arguments, **fields)

    def result(self, call_id: str, output: str, *, account: str = "result", **fields: Any) -> None:
        """Add a tool result. `account` keeps apart two reports of one result, which the server then merges."""
        self._add("tool_result", f"{account}:{digest(call_id)}", call_id=call_id, output=output, **fields)

    def state(self, state: str, kind: str | None = None, reason: str | None = None, **fields: Any) -> None:
        """Add a state event. `fields` are the other fields of `StateEvent`, such as a wait's `call_id`."""
        name = f"state:{digest(self.stated_time or self.clock, state, kind, fields)}"
        self._add("state", name, state=state, kind=kind, reason=reason, **fields)

    def set_clock(self, milliseconds: object) -> None:
        """Take the agent's own time, unless it is none that an event could have."""
        if isinstance(milliseconds, int | float) and 0 <= milliseconds < _LAST_MILLISECOND:
            self.clock = int(milliseconds * 1000)

    def marker(self, kind: str, identity: object) -> None:
        self._add("marker", f"marker:{digest(kind, identity)}", kind=kind)

    def _add(self, event_type: str, name: str, /, **fields: Any) -> None:
        if not self.session:
            raise ValueError("the payload names no session")
        at = self.stated_time or iso_time(self.clock)
        event = {
            "session": self.session,
            "agent": self.agent,
            "type": event_type,
            "feed": feeds.HOOK,
            "id": name,
            "at": at,
        }
        self.events.append({field: value for field, value in (event | fields).items() if value is not None})
        self.clock += 1


def _hint_of(content: object) -> str:
    """Enough to tell two versions apart, and too little to test guesses at what was redacted or withheld."""
    return digest(content)[:4]


def text(value: object) -> str | None:
    """The value if it is a string that is not empty, or else None."""
    return value if isinstance(value, str) and value else None


def mapping(value: object) -> dict[str, Any]:
    """The value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    """The objects in a JSON array. Empty for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def output_text(content: object) -> str:
    """A result as the model read it: a string, or parts of which only text is kept."""
    if isinstance(content, dict) and isinstance(content.get("content"), list):  # An MCP result.
        content = content["content"]
    if isinstance(content, list):
        return "\n".join(map(output_text, content))
    if isinstance(content, dict):
        return text(content.get("text")) or f"[{content.get('type', 'attachment')}]"
    return "" if content is None else str(content)
