"""Report your own agent to the board. See docs/python-client.md."""

import json
import logging
import math
import os
import threading
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Self, TypedDict

from todoboard.client import processes
from todoboard.client.connection import Connection, find_connection
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.client.surroundings import surroundings
from todoboard.client.waking import wake_sender
from todoboard.sources.hooks.stamps import iso_time, now

if TYPE_CHECKING:
    from todoboard.client.inbox import Inbox
    from todoboard.client.remote.asking import Reply
    from todoboard.client.remote.channel import Channel
    from todoboard.client.remote.request import Request

__all__ = ["Reporter", "Todo", "Usage"]

logger = logging.getLogger("todoboard")


class Todo(TypedDict):
    content: str
    status: Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
    active_form: NotRequired[str]


class Usage(TypedDict, total=False):
    """One model response's tokens. `input` leaves out what the cache fields count."""

    model: str | None
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    web_searches: int
    speed: str | None
    service_tier: str | None


class Reporter:
    """Reports one session. Each report writes a small file and returns: it never waits for the server or raises.

    With `remote`, the `ask` methods and `receive` wait for a person on the board. Without it they return at once.
    """

    _feed = "client"

    def __init__(
        self,
        session: str | None = None,
        *,
        title: str | None = None,
        source: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        url: str | None = None,
        key: str | None = None,
        remote: Literal["me", "team"] | None = None,
    ) -> None:
        self._remote = checked_remote(remote)
        self.session = session or str(uuid.uuid4())
        self.agent: str | None = None
        self._outbox = _Outbox(url, key, cwd)
        self._report("session", title=title, source=source, **self._outbox.labels)

    def __enter__(self) -> Self:
        self._outbox.ends_with_process |= self.agent is None
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.state("ended", reason=f"{type(error).__name__}: {error}" if error else None)

    def describe(self, *, title: str | None = None, model: str | None = None, tags: Iterable[str] = ()) -> None:
        self._report("session", title=title, model=model, tags=list(tags) or None)

    def message(self, role: Literal["user", "assistant", "system"], text: str, *, usage: Usage | None = None) -> None:
        self._report("message", role=role, text=text, usage=usage)

    def tool_call(self, tool: str, input: Any = None, *, call_id: str | None = None) -> str:  # noqa: A002
        """Report that a call has begun, and return the id to give `tool_result`."""
        call_id = call_id or uuid.uuid4().hex
        self._report("tool_call", id=f"{call_id}:call", call_id=call_id, tool=tool, input=input)
        return call_id

    def tool_result(
        self,
        call_id: str,
        output: Any = "",
        *,
        is_error: bool = False,
        exit_code: int | None = None,
        data: Any = None,
        refused: bool = False,
    ) -> None:
        """Report a call's result. If a person `refused` the call, `output` is what they said."""
        result = {"output": output, "is_error": is_error, "exit_code": exit_code, "data": data}
        self._report("tool_result", id=f"{call_id}:result", call_id=call_id, refused=refused or None, **result)

    def todos(self, todos: Iterable[Todo]) -> None:
        """Replace the plan. An agent that reports the calls of a known todo tool has no need of this."""
        self._report("tool_call", call_id=uuid.uuid4().hex, tool="todo_write", input={"todos": list(todos)}, output="")

    def state(
        self,
        state: Literal["working", "waiting", "idle", "ended"],
        *,
        reason: str | None = None,
        kind: Literal["question", "permission", "plan"] | None = None,
        call_id: str | None = None,
        wait_id: str | None = None,
        blocking: bool = True,
        failed: bool = False,
    ) -> None:
        flags = {"blocking": None if blocking else False, "failed": failed or None}
        self._report("state", state=state, reason=reason, kind=kind, call_id=call_id, wait_id=wait_id, **flags)

    def marker(self, kind: Literal["compaction", "resume", "handoff"], text: str | None = None) -> None:
        self._report("marker", kind=kind, text=text)

    def subagent(self, name: str, *, title: str | None = None, parent_call_id: str | None = None) -> Self:
        """A reporter for a child session, which has its own calls and plan."""
        child = copy(self)
        child.agent = name
        child._report("session", title=title, parent_call_id=parent_call_id)
        return child

    def inbox(self) -> "Inbox | None":
        """This agent's inbox of feedback and second looks. None if the session is not reported."""
        from todoboard.client.inbox import Inbox  # Only those who listen pay for loading httpx.

        connection = self._outbox.connection
        return Inbox(connection, self.session, self.agent) if connection else None

    def ask_permission(
        self,
        tool: str,
        input: Any,  # noqa: A002
        *,
        timeout: float | None = None,
        cancel: threading.Event | None = None,
    ) -> "Reply | None":
        """Wait for Allow or Deny on the board. The result is true only for Allow, and None if nobody answered."""
        from todoboard.sources.hooks.waits import describe_request

        shown = {} if input is None else _as_json(input)
        return self._ask(describe_request(tool, shown), timeout, cancel, "permission", tool, shown, ("allow", "deny"))

    def ask(
        self,
        question: str,
        options: Sequence[str] = (),
        *,
        multiple: bool = False,
        timeout: float | None = None,
        cancel: threading.Event | None = None,
    ) -> "Reply | None":
        """Wait for an answer on the board, which is among the options or in the person's own words."""
        from todoboard.client.remote.request import Question

        asked = Question(question, list(options), multiple)
        shown = {"question": question, "options": asked.options}
        return self._ask(asked.in_words(), timeout, cancel, "question", None, shown, ("answer",), questions=[asked])

    def ask_approval(
        self, plan: str, *, timeout: float | None = None, cancel: threading.Event | None = None
    ) -> "Reply | None":
        """Propose a plan in Markdown, and wait for a verdict on the board. The result is true only for an approval."""
        return self._ask(plan, timeout, cancel, "plan", None, {"plan": plan}, ("approve", "send_back"))

    def receive(self, timeout: float = 0) -> "list[Reply]":
        """The messages and stops that people have sent, waiting up to `timeout` for one. They count as delivered."""
        from todoboard.client.remote.asking import receive

        channel = None if self.agent else self._channel(self._remote, later=("message", "stop"))
        return receive(channel, timeout) if channel else []

    def flush(self, timeout: float = 10) -> bool:
        """Wait until the server has answered for everything so far. For containers and CI jobs, whose spool is lost."""
        return self._outbox.flush(timeout)

    def _ask(
        self, reason: str, timeout: float | None, cancel: threading.Event | None, kind: Any, *prompt: Any, **fields: Any
    ) -> "Reply | None":
        from todoboard.client.remote.asking import ask

        if (channel := self._channel(self._remote)) is None:
            return None
        wait_id, deadline = uuid.uuid4().hex, time.monotonic() + (math.inf if timeout is None else timeout)
        request = self._request(kind, *prompt, wait_id=wait_id, **fields)
        self.state("waiting", kind=kind, reason=reason, wait_id=wait_id)
        try:
            return ask(channel, request, lambda: time.monotonic() >= deadline or bool(cancel and cancel.is_set()))
        finally:
            self.state("working", wait_id=wait_id)

    def _channel(self, who: str | None, later: Sequence[str] = ()) -> "Channel | None":
        from todoboard.client.remote.channel import Channel

        if not (who and (connection := self._outbox.connection)):
            return None
        return Channel(connection, self.session, self.agent, who=lambda: who, later=later)

    def _request(self, *arguments: Any, **fields: Any) -> "Request":
        from todoboard.client.remote.request import Request

        return Request(*arguments, **fields, content=self._outbox.privacy.content)

    def _report(self, name: str, /, **fields: Any) -> None:
        self._outbox.put({"session": self.session, "agent": self.agent, "feed": self._feed, "type": name, **fields})


def checked_remote(who: str | None) -> str | None:
    if who not in (None, "me", "team"):
        raise ValueError(f'`remote` says who may answer from the board: "me", "team" or None, not {who!r}.')
    return who


class _Outbox:
    """What a session and its subagents share."""

    def __init__(self, url: str | None, key: str | None, cwd: str | os.PathLike[str] | None) -> None:
        self.labels: dict[str, str | None] = {}
        self.connection: Connection | None = None
        self.ends_with_process = False
        """Whether the session cannot outlive this process. A script may well report a wait and exit."""
        self._turn = threading.Lock()
        self._latest = 0
        self._last_record: tuple[Spool, str] | None = None
        self._failed = False
        try:
            folder = os.path.abspath(cwd or os.getcwd())
            self.privacy = Privacy.load()
            if self.privacy.allows(folder):
                self.labels = surroundings(folder)
                self.connection = find_connection(url, key)
        except Exception as error:
            self._fail(error)

    def put(self, event: Mapping[str, Any]) -> None:
        if self.connection is None:
            return
        try:
            plain = {name: _as_json(value) for name, value in event.items()}
            with self._turn:
                self._latest = max(now(), self._latest + 1)
                stamped = {"id": uuid.uuid4().hex, "at": iso_time(self._latest), **plain}
                spool = Spool.of(self.connection)
                self._last_record = spool, spool.append(self.privacy.filter([stamped]))
                self._note_process(spool, event)
                wake_sender(spool)
        except Exception as error:
            self._fail(error)

    def _note_process(self, spool: Spool, event: Mapping[str, Any]) -> None:
        if self.ends_with_process and event.get("state") == "waiting":
            processes.note_self(spool, event["session"])
        elif event.get("state") in ("idle", "ended") and not event["agent"]:
            processes.forget(spool, event["session"])

    def flush(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while self._last_record and self._last_record[0].size(self._last_record[1]):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        return not self._failed

    def _fail(self, error: Exception) -> None:
        if not self._failed:
            logger.warning("Not reporting to todoboard: %s", error)
        self._failed = True


def _as_json(value: object) -> Any:
    """Other objects become text here, so that redaction sees all that is sent."""
    if value is None or type(value) in (str, bool, int):
        return value
    try:
        return json.loads(json.dumps(value, default=_plain))
    except (TypeError, ValueError, RecursionError):
        return repr(value)


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
