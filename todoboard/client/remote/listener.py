"""`todoboard hook AGENT --listen`: waits for a message or a verdict from the board, and wakes the agent with it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from todoboard.client import holding
from todoboard.client.connection import find_connection
from todoboard.client.errors import DeliveryError, ServerAwayError
from todoboard.client.holding.gate import Gate
from todoboard.client.holding.watch import VerdictWatch
from todoboard.client.locking import wait_for_lock
from todoboard.client.privacy import Privacy
from todoboard.client.remote.agents import controls_of
from todoboard.client.remote.channel import DELIVERED, POLL_SECONDS, REFUSED, Channel
from todoboard.client.remote.controls import words_of
from todoboard.client.remote.hooks import channel_for
from todoboard.client.remote.request import MESSAGE, Answer
from todoboard.client.remote.setting import who_may_answer
from todoboard.client.spool import Spool
from todoboard.sources.agents import agent_named
from todoboard.sources.hooks import translate
from todoboard.sources.hooks.stamps import digest, now

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 15
_LOOK_SECONDS = 0.25
_HANDOVER_SECONDS = 1


def listen(agent: str, raw: bytes) -> int:
    """Listen until a message comes or the agent goes, and return the exit status."""
    payload, kind = json.loads(raw), controls_of(agent)
    if not (kind and (who_may_answer(agent) or holding.is_on(agent))) or agent_named(agent).is_anothers(payload):
        return 0
    report = translate(agent, payload, now(), os.environ)
    if report.agent or not (report.session and Privacy.load().allows(report.folder)):
        return 0
    controls = kind(payload, report, spool := Spool.of(find_connection()))
    if (is_over := controls.listening()) is None:
        return 0
    with _only_listener(spool, report.session) as is_only:
        channel = channel_for(controls)
        verdict = VerdictWatch(Gate(report.session, agent, report.folder or "", spool.connection))
        while is_only:
            messages = _next_messages(channel, lambda: is_over() or not who_may_answer(agent) or verdict.has_news())
            if not (messages or who_may_answer(agent)):
                verdict.wait(lambda: is_over() or not holding.is_on(agent))
            if not (words := "\n\n".join(filter(None, [verdict.take(), *map(words_of, messages)]))):
                break
            has_woken = controls.wake(words)
            channel.acknowledge(messages, DELIVERED if has_woken else REFUSED)
            if has_woken and controls.exit_status_after_waking:
                return controls.exit_status_after_waking
    return 0


@contextmanager
def _only_listener(spool: Spool, session: str) -> Iterator[bool]:
    """Each turn starts a listener. It gives way to one that is still there, unless that is just leaving."""
    path = spool.path(os.path.join("listeners", digest(session)))
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path), 0o700)
    lock = wait_for_lock(path, _HANDOVER_SECONDS)
    try:
        yield lock is not None
    finally:
        if lock is not None:
            with suppress(OSError):
                os.unlink(path)
            os.close(lock)


def _next_messages(channel: Channel, is_over: Callable[[], bool]) -> list[Answer]:
    """Empty at the end. It outlasts a restart of the server, since it keeps nobody waiting."""
    pause = _FIRST_PAUSE
    while not is_over():
        try:
            poll = channel.poll(accepts=[MESSAGE], wait=POLL_SECONDS, is_over=is_over)
        except ServerAwayError:
            until, pause = time.monotonic() + pause, min(pause * 2, _LONGEST_PAUSE)
            while time.monotonic() < until and not is_over():
                time.sleep(_LOOK_SECONDS)
            continue
        except DeliveryError:
            break
        if poll.answers or not poll.is_open:
            return poll.answers
        pause = _FIRST_PAUSE
    return []
