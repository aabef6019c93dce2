"""`todoboard hook`: turns one payload into spooled events. Standard library only; see benchmarks/hook.py."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from todoboard.client import holding, last_hook, settings
from todoboard.client.connection import find_connection
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.client.surroundings import surroundings
from todoboard.client.waking import wake_sender
from todoboard.sources.agents import AGENT_NAMES, PLUGIN_CALL_EVENT, agent_named
from todoboard.sources.hooks import translate
from todoboard.sources.hooks.stamps import digest, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from todoboard.events.types import RawEvent
    from todoboard.sources.hooks.report import Report


def run_and_exit(agent: str) -> NoReturn:
    """Handle the payload on standard input. Agents act on a hook's exit status, so it always exits 0."""
    with suppress(BaseException):
        if agent in AGENT_NAMES:
            if outcome := _outcome(agent):
                last_hook.record(agent, outcome)
        else:
            print(f"todoboard hook: name one of {', '.join(AGENT_NAMES)}.", file=sys.stderr, flush=True)
    os._exit(0)  # Tidying up the interpreter would only keep the agent waiting.


def listen_and_exit(agent: str) -> NoReturn:
    """Wait in the background for a message from the board. Any failure is a silent exit with 0."""
    status = 0
    with suppress(BaseException):
        if agent_named(agent).call_event == PLUGIN_CALL_EVENT:
            from todoboard.client.remote.relay import relay

            relay(agent)
        else:
            from todoboard.client.remote.listener import listen

            status = listen(agent, sys.stdin.buffer.read())
    os._exit(status)


def handle(agent: str, raw: bytes, moment: int) -> str:
    """Spool one payload's events, wake the sender, and print any reply. Returns any outcome, for `doctor`."""
    payload = json.loads(raw.decode(json.detect_encoding(raw), errors="replace"), strict=False)
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    if holding.is_on(agent):
        from todoboard.client.holding.hooks import around

        return around(agent, payload, lambda: _handle(agent, payload, moment))
    return _handle(agent, payload, moment)


def _handle(agent: str, payload: dict[str, Any], moment: int) -> str:
    if agent_named(agent).is_anothers(payload):  # That agent's own hook reports it, if it is connected.
        return ""
    report = translate(agent, payload, moment, os.environ)
    saved = settings.load()
    privacy = Privacy.of(saved)
    if not privacy.allows(report.folder):
        return last_hook.OUTSIDE_FOLDERS
    spool = Spool.of(find_connection())
    if events := list(privacy.filter(_labelled(event, report) for event in report.events)):
        spool.append(events)
        _note_process(spool, events)
    if report.transcript:
        spool.follow(report.transcript, agent, report.folder)
    wake_sender(spool)
    if agent in saved.get("remote", ()):
        from todoboard.client.remote.hooks import respond

        if respond(payload, report, spool):
            return last_hook.SPOOLED
    if agent in saved.get("feedback", ()) or agent in saved.get("second_look", ()):
        from todoboard.client.replies import reply

        print(reply(payload, report, spool, saved), end="", flush=True)
    return last_hook.SPOOLED


def _outcome(agent: str) -> str:
    moment = now()
    try:
        return handle(agent, sys.stdin.buffer.read(), moment)
    except Exception as error:
        return str(error) or type(error).__name__


def _labelled(event: RawEvent, report: Report) -> RawEvent:
    if event["type"] != "session":
        return event
    labels = surroundings(report.folder)
    return {**event, **labels, "id": f"session:{digest(event['id'], labels)}"}


def _note_process(spool: Spool, events: list[RawEvent]) -> None:
    """Only a change of state does this, so the hooks of an ordinary call pay nothing."""
    states = {event["session"]: event for event in events if event["type"] == "state"}
    if not states:
        return
    from todoboard.client import processes

    for session, event in states.items():
        if event["state"] == "ended" and not event.get("agent"):
            processes.forget(spool, session)
        else:
            processes.note_hook(spool, session, waits=event["state"] == "waiting")
