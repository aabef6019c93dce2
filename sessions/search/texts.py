"""The text of each kind of passage. The index and the snippets both read it from here."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sessions.models import AgentSession
from todoboard.events.calls import Call
from todoboard.events.cleaning import valid_text
from todoboard.plans.plan import Step

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_JSON_ESCAPE = re.compile(r'(?:\\[\\"nrt]|\\u[0-9a-fA-F]{4})+')


def of_title(session: AgentSession) -> str:
    """Return a session's title and name. A title taken from the first prompt is left out: that is indexed already."""
    return _lines(session.summary.label("title"), session.agent or session.name)


def of_step(step: Step) -> str:
    """Return a step's text and its reason."""
    return _lines(step.content, step.reason)


def of_message(text: str) -> str:
    """Return a message's text without terminal codes."""
    return _TERMINAL_CODE.sub("", text)


def of_call(call: Call) -> str:
    """Return the searchable text of a call's input and result."""
    # The structured result mostly repeats the output.
    result = _strings(call.output or call.data, with_names=True)
    return _TERMINAL_CODE.sub("", _lines(*_strings(call.input, with_names=False), *result))


def _lines(*texts: str | None) -> str:
    return "\n".join(filter(None, texts))


def _strings(value: Any, *, with_names: bool) -> Iterator[str]:
    if isinstance(value, str):
        yield "\n".join(map(_unescaped, value.split("\n"))) if "\\" in value else value
    elif isinstance(value, dict):
        for name, inner in value.items():
            text = _lines(*_strings(inner, with_names=with_names))
            yield f"{name}: {text}" if with_names else text
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, with_names=with_names)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _unescaped(line: str) -> str:
    """In a line of JSON, an escape would stick to the word after it, or hide an accent or a Chinese character."""
    if '":' not in line and not line.lstrip().startswith(('"', '["')):
        return line
    return valid_text(_JSON_ESCAPE.sub(lambda run: json.loads(f'"{run[0]}"'), line))
