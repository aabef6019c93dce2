"""The text of each kind of passage. The index and the snippets both read it from here."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from sessions.models import AgentSession
from todoboard.events.calls import Call
from todoboard.events.cleaning import valid_text
from todoboard.plans.plan import Step

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_MAX_DEPTH = 100


def of_title(session: AgentSession) -> str:
    """A title that was taken from the first prompt is left out: that message is a passage already."""
    return _lines(session.summary.label("title"), session.agent or session.name)


def of_step(step: Step) -> str:
    return _lines(step.content, step.reason)


def of_message(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def of_call(call: Call) -> str:
    # The structured result mostly repeats the output.
    result = _strings(call.output or call.data, with_names=True)
    return _TERMINAL_CODE.sub("", _lines(*_strings(call.input, with_names=False), *result))


def _lines(*texts: str | None) -> str:
    return "\n".join(filter(None, texts))


def _strings(value: Any, *, with_names: bool, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        # Left as JSON, an escape would stick to the next word: "one\ntwo" has no "two".
        if depth == 0 and value.startswith(("{", "[")) and "\\" in value:
            with suppress(orjson.JSONDecodeError):
                value = valid_text(_lines(*_strings(orjson.loads(value), with_names=with_names, depth=1)))
        yield value
    elif depth > _MAX_DEPTH:
        return
    elif isinstance(value, dict):
        for name, inner in value.items():
            text = _lines(*_strings(inner, with_names=with_names, depth=depth + 1))
            yield f"{name}: {text}" if with_names else text
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, with_names=with_names, depth=depth + 1)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
