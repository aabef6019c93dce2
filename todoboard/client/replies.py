"""The hook's output for an agent that has feedback or the second look on. It is imported only then."""

from __future__ import annotations

import json

from todoboard.client.last_reply import await_reply
from todoboard.client.listening import FEEDBACK, SECOND_LOOK
from todoboard.sources.agents import agent_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from todoboard.client.spool import Spool
    from todoboard.sources.hooks.report import Report


def reply(payload: Mapping[str, Any], report: Report, spool: Spool, saved: Mapping[str, Any]) -> str:
    """The text for the hook to print: one JSON object, or nothing."""
    source, event = agent_named(report.source), str(payload.get("hook_event_name"))
    is_stopping = event == source.stop_event
    # No second look for a turn that a stop hook has already extended, or the agent might never stop.
    is_last_chance = not payload.get(source.extended_turn_field) if is_stopping else bool(payload.get("plan_changed"))
    feedback = source.name in saved.get(FEEDBACK, ()) and (is_stopping or event in source.context_events)
    second_look = source.name in saved.get(SECOND_LOOK, ()) and is_last_chance
    session, agent = report.session or payload.get("session_id"), payload.get("agent_id")
    if not session or not (feedback or second_look):
        return ""

    from todoboard.client.inbox import Inbox  # It takes longer to load than the rest of the hook takes to run.

    last_reply = payload.get("last_assistant_message")
    if second_look and is_stopping and report.transcript and isinstance(last_reply, str):
        await_reply(report.transcript, last_reply)
    inbox = Inbox(spool.connection(), session, agent)
    text = inbox.take(feedback=feedback, second_look=second_look, transcript=report.transcript)
    if not text:
        return ""
    if is_stopping:
        report.state("working")
        spool.append(report.events[-1:])
        return json.dumps(source.stop_answer(event, text))
    return json.dumps(source.context_answer(event, text))
