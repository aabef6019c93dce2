"""Codex CLI: its description, hook payloads and transcripts, which it calls rollouts."""

from todoboard.sources.agents import Agent

AGENT = Agent(
    name="codex",
    title="Codex",
    home=("$CODEX_HOME", "~/.codex"),
    transcripts=("sessions", "archived_sessions"),
    resume_command="codex resume {session}",
    todo_tool_off=True,
    call_event="PreToolUse",
    context_events=("UserPromptSubmit", "PostToolUse"),
    stop_event="Stop",
    stop_answer=lambda _, text: {"decision": "block", "reason": text},
)
