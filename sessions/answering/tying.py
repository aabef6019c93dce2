"""Finds the wait that a prompt is about. Waits come from spooled events, and prompts straight from the agent."""

from collections.abc import Collection, Iterable

import orjson

from sessions.models import Prompt
from todoboard.events.cleaning import clean
from todoboard.events.headline import headline
from todoboard.events.waits.wait import Wait
from todoboard.sources.hooks.waits import describe_request


def is_named(prompt: Prompt, wait: Wait) -> bool:
    """Whether the prompt names this wait by an id."""
    if (wait.agent, wait.kind or prompt.kind) != (prompt.agent, prompt.kind):
        return False
    if prompt.wait_id and wait.wait_id:
        return prompt.wait_id == wait.wait_id
    return bool(prompt.call_id) and prompt.call_id == wait.call_id


def wait_of(prompt: Prompt, waits: Iterable[Wait], taken: Collection[str]) -> Wait | None:
    """`taken` are the keys of the waits that other prompts have had, which a mere likeness never takes over."""
    alike = []
    for wait in (each for each in waits if not each.hold):
        if is_named(prompt, wait):
            return wait
        if wait.key not in taken and _is_alike(prompt, wait):
            alike.append(wait)
    return alike[-1] if alike else None


def _is_alike(prompt: Prompt, wait: Wait) -> bool:
    if (wait.agent, wait.kind or prompt.kind) != (prompt.agent, prompt.kind):
        return False
    ids = ((prompt.wait_id, wait.wait_id), (prompt.call_id, wait.call_id), (prompt.tool, wait.tool))
    if any(ours and theirs and ours != theirs for ours, theirs in ids):
        return False
    if prompt.kind != "permission" or prompt.input is None or not wait.reason:
        return True
    if wait.reason.startswith(f"{prompt.tool} {{"):
        return _may_be(wait.reason.removeprefix(prompt.tool), prompt.input)
    subject = headline(prompt.input)
    return headline(wait.reason) in (subject, headline(describe_request(prompt.tool, prompt.input)))


def _may_be(arguments_as_text: str, arguments: object) -> bool:
    """Compared as values, since PostgreSQL reorders an object's keys. A text that was shortened cannot be compared."""
    try:
        return bool(clean(orjson.loads(arguments_as_text)) == arguments)
    except ValueError:
        return True
