"""Passes reviewers' feedback and second looks into a lovia run's mailbox."""

import asyncio
from typing import Any

from lovia import RunContext, events

from todoboard.client.lovia.run import Run
from todoboard.client.privacy import PLAN_TOOLS


class Listener:
    """Checks the board's inbox before each turn of a run.

    A lovia run that has given its answer cannot be continued, and nothing tells which turn will be its last.

    So the second look comes on the turn after a todo call. Only such a call can drop a step or tick a check.
    """

    def __init__(self, run: Run, *, feedback: bool, second_look: bool) -> None:
        self._run = run
        self._feedback = feedback
        self._second_look = second_look
        self._plan_changed = False

    async def observe(self, event: events.Event, ctx: RunContext[Any]) -> None:
        if isinstance(event, events.ToolCallCompleted):
            # `Todo` can rename its tool, but still returns the list.
            self._plan_changed |= event.call.name.lower() in PLAN_TOOLS or isinstance(event.result, list)
        elif isinstance(event, events.TurnStarted):
            await self._pass_on(ctx)

    async def _pass_on(self, ctx: RunContext[Any]) -> None:
        """lovia drains the mailbox just after this, so the model reads it on this very turn."""
        second_look, self._plan_changed = self._second_look and self._plan_changed, False
        if not (self._feedback or second_look) or not (inbox := self._run.reporter.inbox()):
            return
        if text := await asyncio.to_thread(inbox.take, feedback=self._feedback, second_look=second_look):
            self._run.from_the_board.append(text)
            ctx.mailbox.push(text)
