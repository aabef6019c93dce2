"""`todoboard hook`: turns one payload into spooled events. Standard library only; see benchmarks/hook.py."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from todoboard.client import last_hook, settings
from todoboard.client.connection import find_connection
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.client.surroundings import surroundings
from todoboard.client.waking import wake_sender
from todoboard.events.cleaning import clean
from todoboard.sources.agents import AGENT_NAMES
from todoboard.sources.hooks import translate
from todoboard.sources.hooks.stamps import digest, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from todoboard.events.types import RawEvent
    from todoboard.sources.hooks.report import Report

_WAIT_REMEMBERED_SECONDS = 60


def run_and_exit(agent: str) -> NoReturn:
    """Handle the payload on standard input. Agents act on a hook's exit status, so it always exits 0."""
    with suppress(BaseException):
        if agent in AGENT_NAMES:
            last_hook.record(agent, _outcome(agent))
        else:
            print(f"todoboard hook: name one of {', '.join(AGENT_NAMES)}.", file=sys.stderr, flush=True)
    os._exit(0)  # Tidying up the interpreter would only keep the agent waiting.


def handle(agent: str, raw: bytes, moment: int) -> str:
    """Spool one payload's events, wake the sender, and print any reply. Returns the outcome, for `doctor`."""
    payload = json.loads(raw.decode(json.detect_encoding(raw), errors="replace"), strict=False)
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    report = translate(agent, payload, moment, os.environ)
    saved = settings.load()
    privacy = Privacy.of(saved)
    if not privacy.allows(report.folder):
        return last_hook.OUTSIDE_FOLDERS
    spool = Spool.of(find_connection())
    if events := list(privacy.filter(_labelled(event, report) for event in report.events)):
        _recall_wait(spool, report, events[-1])
        spool.append(events)
    if report.transcript:
        spool.follow(report.transcript, agent, report.folder)
    wake_sender(spool)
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


def _recall_wait(spool: Spool, report: Report, event: RawEvent) -> None:
    """Give a bare reminder the exact words of the wait before it, which a parallel call's result may have ended."""
    if event.get("state") != "waiting":
        return
    name = os.path.join("waits", f"{digest(event['session'])}.json")
    if not report.reminds_of_wait:
        spool.write(name, {"wait": {field: clean(event.get(field)) for field in ("agent", "kind", "reason")}})
    elif spool.age(name) < _WAIT_REMEMBERED_SECONDS:
        event.update(spool.read(name).get("wait", {}))
