"""Decides whether a call may run while edits are held, and words the refusal. Any failure refuses a write."""

from __future__ import annotations

import os
import threading
from contextlib import suppress

from todoboard.client.catching_up import catch_up
from todoboard.client.errors import ClientError, DeliveryError, ServerAwayError
from todoboard.client.holding.notes import Note
from todoboard.client.privacy import PLAN_TOOLS
from todoboard.client.spool import Spool
from todoboard.sources.hooks.stamps import iso_time, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from todoboard.client.connection import Connection

# Agents give a hook ten seconds, and run the call if it takes longer.
_DECIDE_SECONDS = 7
# Spares the commonest calls the loading of the audit, and lets an agent read even if that fails.
_HARMLESS = PLAN_TOOLS | {"read", "read_file", "view", "grep", "grep_search", "glob", "ls", "list_directory", "find"}

_HELD = "todoboard is holding your edits, so this call did not run."
_MEANWHILE = "You may still read, search and plan. Do not try to make the change in another way."
_END_YOUR_TURN = "tell the user that the plan awaits approval on the board, and end your turn."
_IF_BLIND = "Try once more. If that is refused too, tell the user, and end your turn."
_WHY = {
    "no_plan": "A reviewer must approve your plan first, and you have none. Write every step with your todo tool or, "
    "if you have no such tool, in a reply, between a line <proposed_plan> and a line </proposed_plan>. "
    f"Then {_END_YOUR_TURN}",
    "unreviewed": f"A reviewer must approve your plan first. Make sure that it is complete, {_END_YOUR_TURN}",
    "outdated": "Your plan has changed since it was approved, and needs a new approval. "
    f"Make sure that it is complete, {_END_YOUR_TURN}",
    "changes_requested": "A reviewer has requested changes to your plan. Revise it, asking the user what should change "
    f"if you have not been told. Then {_END_YOUR_TURN}",
}
# The wording is all ours: a reviewer's or a server's words reach the model only if feedback is on.
_NEWS = {
    "approved": "A reviewer has approved your plan on todoboard. Your edits are no longer held, so go on with it.",
    "changes_requested": f"Your edits are still held by todoboard. {_WHY['changes_requested']}",
}


class CannotTellError(Exception):
    """It is not known whether the plan is approved. The message says why, for the model and its user."""


class Gate:
    """The hold on one session, its subagents included."""

    def __init__(
        self, session: str, source: str, folder: str, connect: Callable[[], Connection], transcript: str | None = None
    ) -> None:
        self.session = session
        self._note = Note(session, source, folder)
        self._connect = connect
        self._transcript = transcript
        self.is_blind = False
        """The last refusal was for want of an answer, so the person should hear how to lift the hold."""

    def refusal(self, tool: str, arguments: object, *, cwd: str = "", plan_folder: str = "") -> str:
        """What to tell the model in place of running a call, or "" if it may run."""
        if tool.lower() in _HARMLESS or ((note := Note.of(self.session)) and note.released):
            return ""
        approval = ""
        try:
            approval = _in_time(lambda: self._judge(tool, arguments, cwd, plan_folder))
            why = _WHY.get(approval, "")
        except Exception as error:
            cause = error if isinstance(error, CannotTellError) else f"it failed with {type(error).__name__}"
            why = f"It cannot tell whether your plan is approved, because {cause}. {_IF_BLIND}"
        self.is_blind = bool(why) and not approval
        with suppress(OSError):
            if why:
                self._note.told = approval
                self._note.save()
            elif approval:
                self._note.forget()
        return why and f"{_HELD} {why} {_MEANWHILE}"

    def at_end_of_turn(self) -> str:
        """Have the board show a held agent as waiting. If there is a verdict that it has not heard of, return that."""
        with suppress(Exception):
            return self._news(_in_time(self._approval)) if self.is_held else ""
        return ""

    def new_verdict(self) -> str:
        """For a held agent, a verdict that it has not heard of, in words for the model. Otherwise ""."""
        if (note := Note.of(self.session)) is None or note.released:
            return ""
        with suppress(CannotTellError, ClientError):
            # After a refusal while the server was away, the board has yet to learn that the agent waits.
            return self._news(_ask(self._connect(), self.session, held=False) if note.told else self._approval())
        return ""

    def _news(self, approval: str) -> str:
        note = Note.of(self.session)
        if note is None or note.released or note.told == approval:
            return ""
        note.told = approval
        if approval == "approved":
            note.forget()
        else:
            note.save()
        return _NEWS.get(approval, "")

    @property
    def is_held(self) -> bool:
        """Whether an edit has been refused, and the agent has not heard of an approval since."""
        note = Note.of(self.session)
        return note is not None and not note.released

    def _judge(self, tool: str, arguments: object, cwd: str, plan_folder: str) -> str:
        """How the plan stands, or "" if the call does not depend on it."""
        from datetime import UTC, datetime

        from todoboard.audit.calls.intent import would_write
        from todoboard.events.calls import Call

        call = Call(call_id="", tool=tool, input=arguments, started_at=datetime.now(UTC))
        writes = would_write(call, self._note.folder or os.getcwd(), plan_folder, cwd)
        return self._approval() if writes else ""

    def _approval(self) -> str:
        spool = Spool.of(connection := self._connect())
        self._note.spool = spool.folder
        _ask(connection, self.session, held=False)  # Waiting for events to reach a server that is away is futile.
        # The model may have rewritten its plan a moment ago.
        if not catch_up(spool, self._transcript):
            raise CannotTellError("the board does not have your latest calls yet")
        return _ask(connection, self.session, held=True)


def _ask(connection: Connection, session: str, *, held: bool) -> str:
    from todoboard.client.remote.transport import post

    body = {"session": session, "held": held, "at": iso_time(now())}
    try:
        approval = post(connection, "/api/v1/hold", body, _DECIDE_SECONDS, lambda: False)["plan"]
    except ServerAwayError:
        raise CannotTellError("the board's server cannot be reached") from None
    except DeliveryError:
        raise CannotTellError("the board's server refuses this machine's key, or is too old") from None
    if approval != "approved" and approval not in _WHY:
        raise CannotTellError("the board's answer was not understood")
    return str(approval)


def _in_time(decide: Callable[[], str]) -> str:
    from concurrent.futures import Future

    outcome: Future[str] = Future()

    def run() -> None:
        try:
            outcome.set_result(decide())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(_DECIDE_SECONDS)
    except TimeoutError:
        raise CannotTellError("the board's server did not answer in time") from None
