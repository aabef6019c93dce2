"""`todoboard hook AGENT --listen`: the board's end of a JavaScript plugin, so that one client checks every answer.

It lives as long as its standard input. Each line in either direction is a JSON object. The plugin sends an `op`:

    listen   session, cwd, is_idle          the session has begun or ended a turn
    offer    session, cwd, agent, wait_id,  a prompt is up
             kind, tool, input, questions, actions
    close    wait_id or session             that prompt or session is over
    done     id, result                     what became of an answer

It gets answers, each with `id`, `session`, `wait_id`, `action`, `choices`, and the `words` for the model.
"""

import json
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from todoboard.client import holding
from todoboard.client.connection import find_connection
from todoboard.client.errors import ClientError
from todoboard.client.holding.gate import Gate
from todoboard.client.holding.watch import VerdictWatch
from todoboard.client.privacy import Privacy
from todoboard.client.remote.channel import Channel
from todoboard.client.remote.controls import words_of
from todoboard.client.remote.line import await_answer, instructions
from todoboard.client.remote.request import MESSAGE, STOP, Answer, Question, Request
from todoboard.client.remote.setting import who_may_answer

Order = dict[str, Any]

_MOST_SESSIONS = 8
"""One process may have opened many in a day. Only the latest keep a poll open."""


def relay(agent: str) -> None:
    """Serve the plugin until it goes."""
    _Relay(agent).serve(sys.stdin.buffer)


class _Relay:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._sessions: dict[str, threading.Event] = {}
        self._prompts: dict[str, threading.Event] = {}
        self._idle: dict[str, threading.Event] = {}
        self._given: dict[str, tuple[Channel, Answer]] = {}
        self._output = threading.Lock()

    def serve(self, lines: Iterable[bytes]) -> None:
        operations = {"listen": self._listen, "offer": self._offer, "close": self._close, "done": self._done}
        for line in lines:
            with suppress(ClientError, LookupError, TypeError, ValueError):  # A bad line costs only itself.
                order = json.loads(line)
                operations[order["op"]](order)

    def _listen(self, order: Order) -> None:
        session = order["session"]
        _end(self._idle, session)
        if order["is_idle"] and holding.is_on(self._agent) and Privacy.load().allows(order["cwd"]):
            self._idle[session] = _start(self._await_verdict, order)
        if session in self._sessions:
            self._sessions[session] = self._sessions.pop(session)
        elif self._who(order):
            self._sessions[session] = _start(self._pass_on_instructions, order)
        for oldest in list(self._sessions)[:-_MOST_SESSIONS]:
            _end(self._sessions, oldest)

    def _offer(self, order: Order) -> None:
        if self._who(order) and order["wait_id"] not in self._prompts:
            self._prompts[order["wait_id"]] = _start(self._pass_on_answer, order)

    def _close(self, order: Order) -> None:
        _end(self._prompts, order.get("wait_id"))
        _end(self._sessions, order.get("session"))
        _end(self._idle, order.get("session"))

    def _done(self, order: Order) -> None:
        channel, answer = self._given.pop(order["id"])
        channel.acknowledge([answer], order["result"])

    def _pass_on_answer(self, order: Order, is_over: Callable[[], bool]) -> None:
        request = Request(
            order["kind"],
            order.get("tool"),
            order.get("input"),
            order["actions"],
            questions=[Question(**question) for question in order.get("questions", ())],
            wait_id=order["wait_id"],
            content=Privacy.load().content,
        )
        channel = self._channel(order)
        if answer := await_answer(channel, request, is_over, is_shown=True):
            self._give(order, channel, answer)

    def _pass_on_instructions(self, order: Order, is_over: Callable[[], bool]) -> None:
        channel = self._channel(order)
        for answer in instructions(channel, (MESSAGE, STOP), is_over):
            self._give(order, channel, answer)

    def _await_verdict(self, order: Order, is_over: Callable[[], bool]) -> None:
        gate = Gate(order["session"], self._agent, order["cwd"], find_connection)
        if not (news := gate.at_end_of_turn()):
            watch = VerdictWatch(gate)
            watch.wait(lambda: is_over() or not gate.is_held)
            news = watch.take()
        if news:
            self._write({"session": order["session"], "action": MESSAGE, "words": news})

    def _give(self, order: Order, channel: Channel, answer: Answer) -> None:
        self._given[answer.id] = channel, answer
        address = {"id": answer.id, "session": order["session"], "wait_id": order.get("wait_id")}
        self._write(address | {"action": answer.action, "choices": answer.choices, "words": words_of(answer)})

    def _write(self, message: dict[str, Any]) -> None:
        with self._output:
            print(json.dumps(message), flush=True)

    def _channel(self, order: Order) -> Channel:
        return Channel(find_connection(), order["session"], order.get("agent"), who=lambda: self._who(order))

    def _who(self, order: Order) -> str | None:
        return who_may_answer(self._agent) if Privacy.load().allows(order["cwd"]) else None


def _start(work: Callable[[Order, Callable[[], bool]], None], order: Order) -> threading.Event:
    """Run `work` in a thread, and return the event that ends it."""
    over = threading.Event()
    threading.Thread(target=work, args=(order, over.is_set), daemon=True).start()
    return over


def _end(running: dict[str, threading.Event], name: str | None) -> None:
    if over := running.pop(name or "", None):
        over.set()
