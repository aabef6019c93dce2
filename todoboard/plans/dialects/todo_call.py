"""The input to every dialect (`TodoCall`), and the interface that each implements (`Dialect`)."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from todoboard.events.calls import Call
from todoboard.plans.fields import decoded, text_in
from todoboard.plans.items import Reading, RefusedError
from todoboard.plans.plan import Plan
from todoboard.regex import regex

_NOTE_CHARS = 500
_REASON_CHARS = 2000
_GEMINI_TAGS = ("<untrusted_context>", "</untrusted_context>")
_HANDLE_NOTE = "\nThis call began a new plan. Pass "
_SERVER_PREFIX = regex(r"^.*(?:__|[.:/])(?=[A-Za-z])", re.MULTILINE)
# Many tools refuse in an ordinary result, with no error flag.
_REFUSAL = regex(
    r"""\s*+(?:<tool_use_error> | (?:tool\ |\w{0,30})error\b | failed\ to\b | unsupported\ call | invalid\b | cannot\b
    | (?:plan|todos?|todo\ list)\ not\ updated | no\ (?:todo|task|step)\ with\ id | already\ working\ on
    | (?:parent\ |dependency\ )?(?:task|todo|step)\ (?:with\ id\ )?(?:\S+\ )?not\ found | no\ changes\ applied
    | max\ \d+\ todos | only\ one\ task | (?:the\ )?user\ (?:declined|denied|rejected|doesn't\ want)
    | update_plan\ .{0,60}not\ allowed | aborted\b | a\ (?:todo|step)\ cannot\b)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class TodoCall:
    """A tool call with its name normalised and its arguments decoded."""

    call: Call
    names: frozenset[str]
    """What the tool may be called without its server's prefix, in lower case and with no separators."""
    arguments: dict[str, Any]

    @classmethod
    def of(cls, call: Call) -> Self:
        arguments = call.input
        if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
            arguments = decoded(arguments)
        return cls(call, _names(call.tool), arguments if isinstance(arguments, dict) else {})

    def is_named(self, names: frozenset[str]) -> bool:
        return not self.names.isdisjoint(names)

    @property
    def answer(self) -> str:
        """The result's text, without the line in which our MCP server gives out a plan handle."""
        text, note, _ = self._text.rpartition(_HANDLE_NOTE)
        return text if note else self._text

    @property
    def _text(self) -> str:
        """Taken out of MCP's content blocks, or the tags that Gemini CLI puts around each."""
        output = self.call.output
        if output.startswith(_GEMINI_TAGS[0]):
            output = "\n".join(line for line in output.split("\n") if line not in _GEMINI_TAGS)
        if output.startswith(('[{"', '{"')) and '"text"' in output:
            parsed = decoded(output)
            blocks = parsed.get("content") if isinstance(parsed, dict) else parsed
            if isinstance(blocks, list) and all(isinstance(b, dict) and b.get("type") == "text" for b in blocks):
                return "\n".join(str(block.get("text")) for block in blocks)
        return output

    @property
    def result(self) -> Any:
        """The structured result, or else the JSON in the answer."""
        result = decoded(self.answer if self.call.data is None else self.call.data)
        return None if isinstance(result, str) else result

    @property
    def reason(self) -> str:
        return (text_in(self.arguments, "explanation", "reason") or "")[:_REASON_CHARS]

    def check_accepted(self) -> None:
        """Raise `RefusedError` if the agent's tool rejected the call."""
        data = self.call.data if isinstance(self.call.data, dict) else {}
        if self.call.failed or data.get("success") is False or _REFUSAL.match(self.answer):
            why = text_in(data, "error") or self.answer or "The tool reported an error."
            raise RefusedError(" ".join(re.sub("</?tool_use_error>", "", why[:_NOTE_CHARS]).split()))


@dataclass(frozen=True, slots=True)
class Dialect:
    """A parser for one family of todo tools."""

    claims: Callable[[TodoCall], bool]
    """Asked before the result is known, so a result must never turn a yes into a no."""
    read: Callable[[TodoCall, Plan], Reading | None]
    """None when the call changes nothing. May raise `RefusedError` or `UnreadableError`."""
    rides_along: bool = False


@lru_cache(maxsize=1024)
def _names(tool: str) -> frozenset[str]:
    words = re.split(r"[_\- ]", _SERVER_PREFIX.sub("", tool).lower())
    # In `mcp_SERVER_TOOL` and `SERVER_TOOL`, nothing marks where the server's name ends.
    starts = range(len(words) if words[0] in {"mcp", "todoboard"} else 1)
    return frozenset("".join(words[start:]) for start in starts)
