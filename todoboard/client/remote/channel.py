"""The client of `POST /api/v1/answers`. It trusts the server for nothing that it can check itself."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from todoboard.client.connection import Connection
from todoboard.client.errors import DeliveryError, HungUpError
from todoboard.client.remote.request import MESSAGE, Answer, Request
from todoboard.client.remote.setting import ME, TEAM
from todoboard.sources.hooks.stamps import iso_time, now

DELIVERED, UNCERTAIN, TOO_LATE, REFUSED = "delivered", "uncertain", "too_late", "refused"

POLL_SECONDS = 25
REPLY_SECONDS = 1.5
"""How much longer than its `wait` a poll may take before the server counts as away."""
PATIENT_SECONDS = 10
"""The same where nobody is kept waiting: the terminal shows its prompt, or the poll only listens."""
HIDDEN_SECONDS = 3
"""How long the terminal's prompt may stay hidden from a person who has not said that they are away."""

_PATH = "/api/v1/answers"
_SHORTEST_POLL_SECONDS = 0.25
_STANDINGS = {ME: ("own",), TEAM: ("own", "reviewer")}


class Poll(NamedTuple):
    answers: list[Answer]
    """Those that passed the checks. The caller must acknowledge each."""
    is_open: bool
    """Whether the server still knows of no end to the request's wait."""
    is_away: bool


def _never() -> bool:
    return False


class Channel:
    """One agent's line to the board.

    `who` gives this machine's setting, and is asked again for each answer, so that turning it off takes effect at once.
    `later` names what the agent can take at its next hook, with no poll open.
    """

    def __init__(
        self,
        connection: Connection,
        session: str,
        agent: str | None = None,
        *,
        who: Callable[[], str | None],
        later: Sequence[str] = (),
    ) -> None:
        self._connection = connection
        self._address = {"session": session, "agent": agent, "later": list(later)}
        self._who = who
        self._seen: set[str] = set()

    def ask(
        self, request: Request, *, accepts: Sequence[str] = (), is_over: Callable[[], bool] = _never
    ) -> Answer | None:
        """Wait for the answer to a prompt, or for one of `accepts`. The caller must acknowledge it.

        None means that the terminal's prompt decides: it is over, or the server is away, slow or refuses.
        """
        if not request.actions:
            return None
        shown_at = time.monotonic() + HIDDEN_SECONDS
        wait: float = 0  # The first reply comes at once, so that a slow server cannot keep a prompt hidden.
        with suppress(DeliveryError):
            while not is_over():
                poll = self.poll(request, accepts=accepts, wait=wait, is_over=is_over)
                if poll.answers and not is_over():
                    self.acknowledge(poll.answers[1:], TOO_LATE)
                    return poll.answers[0]
                self.acknowledge(poll.answers, TOO_LATE)
                wait = POLL_SECONDS
                if request.hides_prompt:  # Short polls, to learn soon that the person is back.
                    wait = HIDDEN_SECONDS if poll.is_away else shown_at - time.monotonic()
                if not poll.is_open or wait <= 0:
                    break
            self.withdraw(request)
        return None

    def poll(
        self,
        request: Request | None = None,
        *,
        accepts: Sequence[str] = (),
        wait: float = 0,
        is_over: Callable[[], bool] = _never,
    ) -> Poll:
        """Ask once, waiting up to `wait` seconds or until `is_over`. Raises `DeliveryError`."""
        began = time.monotonic()
        fields = {"request": request and request.body, "accepts": list(accepts), "wait": wait}
        holds_nobody_up = not request.hides_prompt if request else wait > 0
        patience = PATIENT_SECONDS if holds_nobody_up else REPLY_SECONDS
        try:
            reply = self._post(fields, wait + patience, lambda: is_over() or not self._who())
        except HungUpError:
            return Poll([], is_open=False, is_away=False)
        if not isinstance(reply, dict) or not isinstance(reply.get("answers"), list):
            raise DeliveryError(f"{self._connection.url} is not a todoboard server. Check the address.")
        answers = self._passing(reply["answers"], request, accepts)
        is_open = reply.get("open") is True
        if not answers and (is_open or not request):  # A server that never waits must not make its callers spin.
            time.sleep(max(began + min(wait, _SHORTEST_POLL_SECONDS) - time.monotonic(), 0))
        return Poll(answers, is_open, reply.get("away") is True)

    def acknowledge(self, answers: Iterable[Answer], result: str = DELIVERED) -> None:
        """Tell the board what became of answers. If that fails, the board goes on saying that it does not know."""
        if ack := [{"id": answer.id, "result": result, "at": iso_time(now())} for answer in answers]:
            self._tell(ack=ack)

    def withdraw(self, request: Request) -> None:
        """Tell the board that a prompt can no longer be answered."""
        self._tell(withdraw=request.id)

    def _passing(self, items: list[Any], request: Request | None, accepts: Sequence[str]) -> list[Answer]:
        passed, refused = [], []
        standings = _STANDINGS.get(self._who() or "", ())
        for item in items:
            if (answer := _parsed(item)) is None or answer.id in self._seen:
                continue
            self._seen.add(answer.id)
            if item.get("as") in standings and (checked := _checked(answer, item, request, accepts)):
                passed.append(checked)
            else:
                refused.append(answer)
        self.acknowledge(refused, REFUSED)
        return passed

    def _tell(self, **fields: Any) -> None:
        with suppress(DeliveryError):
            self._post({**fields, "wait": 0}, REPLY_SECONDS, _never, self._who() or ME)

    def _post(self, fields: dict[str, Any], seconds: float, is_over: Callable[[], bool], who: str = "") -> Any:
        if not (who := who or self._who() or ""):
            raise HungUpError
        from todoboard.client.remote.transport import post  # It takes longer to load than many a hook takes to run.

        return post(self._connection, _PATH, {**self._address, "who": who, **fields}, seconds, is_over)


def _checked(answer: Answer, item: dict[str, Any], request: Request | None, accepts: Sequence[str]) -> Answer | None:
    if answer.action in accepts:
        return answer if answer.text or answer.action != MESSAGE else None
    return request.checked(answer, item.get("request"), item.get("digest")) if request else None


def _parsed(item: Any) -> Answer | None:
    if not isinstance(item, dict):
        return None
    name, action, text, by = item.get("id"), item.get("action"), item.get("text") or "", item.get("by") or ""
    choices = item.get("choices") or []
    if not isinstance(choices, list) or not all(isinstance(chosen, list) for chosen in choices):
        return None
    if not all(isinstance(value, str) for value in (name, action, text, by, *(x for each in choices for x in each))):
        return None
    return Answer(str(name), str(action), text, choices, by)
