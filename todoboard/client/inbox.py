"""Fetches reviewers' feedback and second looks for an agent. The agent waits, so it times out soon and never raises."""

import logging
import os
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import httpx

from todoboard.client.catching_up import catch_up
from todoboard.client.connection import Connection
from todoboard.client.direct import direct_transport
from todoboard.client.locking import wait_for_lock
from todoboard.client.spool import Spool
from todoboard.sources.hooks.stamps import digest

logger = logging.getLogger("todoboard")

# The lock, three requests and the catching up must fit in a hook's ten seconds.
_LOCK_SECONDS = 0.5
ANSWER_SECONDS = 1.5
_SHUNNED_SECONDS = 30
_SHUNNED = os.path.join("inbox", "slow.json")


class Inbox:
    """One agent's undelivered messages from the board.

    An item's id stays on disk, and rides on each request, until the server has it. So none comes twice.
    """

    def __init__(self, connection: Connection, session: str, agent: str | None = None) -> None:
        self._connection = connection
        self._address = {"session": session, "agent": agent}
        self._receipts = os.path.join("inbox", f"{digest(session)}.json")
        self._lock = os.path.join("locks", digest(session))

    def take(self, *, feedback: bool = True, second_look: bool = False, transcript: str | None = None) -> str:
        """Fetch the text that the caller must pass to the model, or "". It then counts as delivered.

        A second look first waits until the server has all that was spooled, and all of `transcript`.
        """
        try:
            spool = Spool.of(self._connection)
            if spool.age(_SHUNNED) < _SHUNNED_SECONDS or (lock := _take_lock(spool.path(self._lock))) is None:
                return ""
            try:
                return self._take(spool, feedback, second_look, transcript)
            finally:
                os.close(lock)
        except Exception as error:
            logger.debug("No answer from todoboard's inbox: %r", error)
            return ""

    def _take(self, spool: Spool, feedback: bool, second_look: bool, transcript: str | None) -> str:
        if second_look:
            self._ask(spool)  # Waiting for events to reach a server that is away would be time lost.
            second_look = catch_up(spool, transcript)  # Or it would be told of checks that it did run.
        answer = self._ask(spool, feedback=feedback, second_look=second_look)
        text, tickets = answer["text"], [item["id"] for item in (*answer["feedback"], *answer["second_look"])]
        if not tickets:
            return ""
        spool.write(self._receipts, {"ack": tickets})
        with suppress(Exception):
            self._ask(spool)
        return str(text)

    def _ask(self, spool: Spool, *, feedback: bool = False, second_look: bool = False) -> Any:
        ack = spool.read(self._receipts).get("ack", [])
        body = {**self._address, "ack": ack, "feedback": feedback, "second_look": second_look}
        try:
            answer = _post(self._connection, body)
        except (TimeoutError, httpx.TimeoutException):
            spool.write(_SHUNNED, {})
            raise
        if "feedback" in answer:
            spool.remove(self._receipts)
        return answer


def _take_lock(path: str) -> int | None:
    """The hooks of parallel calls ask at the same moment, and would each be given the same comment."""
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path), 0o700)
    return wait_for_lock(path, _LOCK_SECONDS)


def _post(connection: Connection, body: dict[str, Any]) -> Any:
    """In a thread, because no timeout of httpx covers a name lookup, or an answer that trickles in."""
    url = httpx.URL(f"{connection.url}/api/v1/inbox")
    client = httpx.Client(transport=direct_transport(url), timeout=ANSWER_SECONDS)
    answer: Future[Any] = Future()

    def request() -> None:
        try:
            with client:
                response = client.post(url, json=body, headers={"Authorization": f"Bearer {connection.key}"})
            answer.set_result(response.raise_for_status().json())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=request, daemon=True).start()
    return answer.result(ANSWER_SECONDS)
