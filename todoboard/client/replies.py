"""What the hook says back to an agent that has feedback or the second look on. It is imported only then."""

from __future__ import annotations

import json

from todoboard.client.listening import FEEDBACK, SECOND_LOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from todoboard.client.spool import Spool
    from todoboard.sources.hooks.report import Report

_BEFORE_A_TURN = {
    "claude-code": ("UserPromptSubmit", "PostToolBatch"),
    "codex": ("UserPromptSubmit", "PostToolUse"),
    "gemini-cli": ("BeforeAgent", "AfterTool"),
    "opencode": ("BeforeModel",),
}
"""The events whose answer reaches the model on its next turn. opencode's is our plugin's own."""

_STOPS = {"claude-code": ("Stop", ""), "codex": ("Stop", "block"), "gemini-cli": ("AfterAgent", "deny")}
"""The event that ends a turn, and the decision that grants another.

Context alone does that for Claude Code, which would show the reason for a "block" to its model twice.
"""


def reply(payload: Mapping[str, Any], report: Report, spool: Spool, saved: Mapping[str, Any]) -> str:
    """What to print: one JSON object, or nothing."""
    source, event = report.source, payload.get("hook_event_name")
    stop, prolong = _STOPS.get(source, ("", ""))
    is_stopping = bool(stop) and event == stop
    # A turn that a hook has prolonged ends in peace, whatever it changed.
    is_last_chance = not payload.get("stop_hook_active") if is_stopping else bool(payload.get("plan_changed"))
    feedback = source in saved.get(FEEDBACK, ()) and (is_stopping or event in _BEFORE_A_TURN[source])
    second_look = source in saved.get(SECOND_LOOK, ()) and is_last_chance
    session, agent = report.session or payload.get("session_id"), payload.get("agent_id")
    if not session or not (feedback or second_look):
        return ""

    from todoboard.client.inbox import Inbox  # It takes longer to load than the rest of the hook takes to run.

    inbox = Inbox(spool.connection(), session, agent)
    text = inbox.take(feedback=feedback, second_look=second_look, transcript=report.transcript)
    if not text:
        return ""
    if is_stopping:
        report.state("working")
        spool.append(report.events[-1:])
    if is_stopping and prolong:
        return json.dumps({"decision": prolong, "reason": text})
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
