"""Claude Code: its description, hook payloads and transcripts."""

from __future__ import annotations

from todoboard.sources.agents import Agent, additional_context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_copilots(payload: dict[str, Any]) -> bool:
    """Copilot CLI dates each payload, and names no transcript or else one of its own."""
    return "timestamp" in payload and str(payload.get("transcript_path", "events.jsonl")).endswith("events.jsonl")


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    home=("$CLAUDE_CONFIG_DIR", "~/.claude"),
    transcripts=("projects",),
    resume_command="claude --resume {session}",
    todo_tool_off=True,
    call_event="PreToolUse",
    context_events=("UserPromptSubmit", "PostToolBatch"),
    stop_event="Stop",
    # Context alone makes it go on. It would show the reason for a "block" to its model twice.
    stop_answer=additional_context,
    is_anothers=lambda payload: "cursor_version" in payload or _is_copilots(payload),
)
