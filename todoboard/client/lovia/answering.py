"""Lets the board answer a lovia run's approvals and questions, send it messages, and stop it."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from lovia import RunCancelled, RunContext, events
from lovia.messages import ToolCall
from lovia.tools import HumanChannel, HumanQuestion

from todoboard.client.lovia.run import Run
from todoboard.client.remote.channel import DELIVERED, TOO_LATE, Channel
from todoboard.client.remote.controls import words_of
from todoboard.client.remote.line import await_answer, instructions
from todoboard.client.remote.request import ALLOW, ANSWER, DENY, MESSAGE, STOP, Answer, Question, Request

T = TypeVar("T")

_UNDECIDED = "ask"
_LOOK_SECONDS = 0.1


class Answering:
    """One run's line to the board. An answer is acknowledged once it has had its effect."""

    _open: ClassVar[dict[int, "Answering"]] = {}

    @classmethod
    def of(cls, run: Run, ctx: RunContext[Any], who: str, questions: HumanChannel | None) -> "Answering | None":
        """None if the run is not reported. The agents of a handoff share one."""
        if (channel := run.reporter._channel(who)) is None:
            return None
        if not isinstance(ctx.agent.approval_handler, _ApprovalHandler):
            ctx.agent.approval_handler = _ApprovalHandler(ctx.agent.approval_handler)
        if id(ctx) not in cls._open:
            cls._open[id(ctx)] = cls(run, ctx, channel, questions)
        return cls._open[id(ctx)]

    def __init__(self, run: Run, ctx: RunContext[Any], channel: Channel, questions: HumanChannel | None) -> None:
        self._run, self._ctx, self._channel, self._questions = run, ctx, channel, questions
        self._closed = threading.Event()
        self._unread: list[tuple[Answer, str, int]] = []
        """The messages in the mailbox, each with its words and its token there."""
        self._stops: list[Answer] = []
        self._tasks: list[asyncio.Task[None]] = []
        if run.reporter.agent is None:
            self._start(self._listen())
        if questions:
            self._start(self._watch(questions))

    def observe(self, event: events.Event, ctx: RunContext[Any]) -> None:
        if isinstance(event, events.UserMessageInjected):
            read = [entry for entry in self._unread if entry[1] is event.content]
            self._unread = [entry for entry in self._unread if entry not in read]
            self._acknowledge([answer for answer, _, _ in read], DELIVERED)
        elif isinstance(event, events.RunFailed) and isinstance(event.error, RunCancelled):
            self._acknowledge(self._stops, DELIVERED)
            self._stops = []

    async def close(self) -> None:
        if self._open.pop(id(self._ctx), None) is None:
            return
        self._closed.set()
        # A caller's own mailbox outlives the run, and the board is about to say that these were not delivered.
        missed = [answer for answer, _, token in self._unread if self._ctx.mailbox.remove(token)]
        self._acknowledge([*missed, *self._stops], TOO_LATE)
        while self._tasks:
            await asyncio.gather(self._tasks.pop(), return_exceptions=True)

    async def approve(self, call: ToolCall, in_terminal: Awaitable[Any] | None) -> Any:
        """The first decision of the board's and the agent's own handler's, or "ask", which lovia takes for a denial."""
        if (known := self._run.awaiting_approval(call)) is None:
            return await in_terminal if in_terminal else _UNDECIDED
        request = self._request("permission", call.name, known.input, (ALLOW, DENY), call_id=known.id)
        own = asyncio.ensure_future(in_terminal) if in_terminal else None

        def is_decided() -> bool:
            return bool(own and own.done() and (own.cancelled() or own.exception() or own.result() != _UNDECIDED))

        board = self._start(self._ask(request, is_decided))
        try:
            # The board may be slow to take the prompt back, and a decision in the terminal must not wait for that.
            await asyncio.wait([board, own] if own else [board], return_when=asyncio.FIRST_COMPLETED)
            answer = None if is_decided() else await asyncio.shield(board)
            if answer is None or is_decided():
                board.add_done_callback(lambda _: self._acknowledge(_answer_of(board), TOO_LATE))
                return await own if own and not self._ctx.cancel_token.is_cancelled else _UNDECIDED
        finally:
            if own:
                own.cancel()
        if answer.action == DENY and answer.text:  # lovia has its own words for a denial.
            self._run.from_the_board.append(words := words_of(answer))
            self._ctx.mailbox.push(words)
        self._acknowledge([answer], DELIVERED)
        return answer.action == ALLOW

    async def _listen(self) -> None:
        coming = instructions(self._channel, (MESSAGE, STOP), self._closed.is_set)
        while answer := await _in_own_thread(lambda: next(coming, None)):
            if self._closed.is_set():
                self._acknowledge([answer], TOO_LATE)
            elif answer.action == STOP:
                self._stops.append(answer)
                self._ctx.cancel_token.cancel(words_of(answer))
            else:
                words = words_of(answer)
                self._unread.append((answer, words, self._ctx.mailbox.push(words)))

    async def _watch(self, questions: HumanChannel) -> None:
        """A channel's feed has room for one consumer, which is the application's, so this looks at its list."""
        while not self._closed.is_set():
            if asked := next((each for each in questions.pending if each.run_id == self._ctx.run_id), None):
                await self._offer(questions, asked)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _offer(self, questions: HumanChannel, asked: HumanQuestion) -> None:
        labels, descriptions = [each.label for each in asked.options], [each.description for each in asked.options]
        question = Question(asked.question, labels, asked.multi_select, descriptions)
        self._run.reporter.state("waiting", kind="question", reason=question.in_words(), wait_id=asked.id)
        request = self._request("question", None, question._asdict(), (ANSWER,), questions=[question], wait_id=asked.id)
        if answer := await self._ask(request, lambda: asked not in questions.pending, is_shown=True):
            self._acknowledge([answer], DELIVERED if asked in questions.pending else TOO_LATE)
            questions.answer(asked.id, "\n".join(answer.choices[0]))
        while asked in questions.pending and not self._is_over():  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)
        if self._stops:
            questions.cancel(asked.id)
        if not self._closed.is_set():
            self._run.reporter.state("working", wait_id=asked.id)

    async def _ask(self, request: Request, is_settled: Callable[[], bool], *, is_shown: bool = False) -> Answer | None:
        def is_over() -> bool:
            return self._is_over() or is_settled()

        return await _in_own_thread(lambda: await_answer(self._channel, request, is_over, is_shown=is_shown))

    def _request(self, *arguments: Any, **fields: Any) -> Request:
        return self._run.reporter._request(*arguments, **fields)

    def _is_over(self) -> bool:
        return self._closed.is_set() or self._ctx.cancel_token.is_cancelled

    def _acknowledge(self, answers: list[Answer], result: str) -> None:
        if answers:
            self._start(_in_own_thread(lambda: self._channel.acknowledge(answers, result)))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task: asyncio.Task[Any] = asyncio.create_task(work)
        self._tasks = [*(each for each in self._tasks if not each.done()), task]
        return task


@dataclass(frozen=True)
class _ApprovalHandler:
    """Stands in for an agent's own handler, since lovia asks no plugin. In a run with no line, it only calls that."""

    own: Callable[[ToolCall, RunContext[Any]], Any] | None

    async def __call__(self, call: ToolCall, ctx: RunContext[Any]) -> Any:
        decision = self.own(call, ctx) if self.own else _UNDECIDED
        pending = decision if inspect.isawaitable(decision) else None
        if (answering := Answering._open.get(id(ctx))) and (pending or decision == _UNDECIDED):
            return await answering.approve(call, pending)
        return await pending if pending else decision


def _answer_of(task: "asyncio.Task[Answer | None]") -> list[Answer]:
    return [answer] if not (task.cancelled() or task.exception()) and (answer := task.result()) else []


async def _in_own_thread(work: Callable[[], T]) -> T:
    """A wait of hours must not take one of the loop's few threads, on which an agent's plain tools run."""
    executor = ThreadPoolExecutor(1, "todoboard")
    try:
        return await asyncio.get_running_loop().run_in_executor(executor, work)
    finally:
        executor.shutdown(wait=False)
