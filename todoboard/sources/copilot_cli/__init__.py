"""GitHub Copilot CLI: its description, hook payloads and transcripts."""

from todoboard.sources.agents import Agent, blocking_reason

AGENT = Agent(
    name="copilot-cli",
    title="Copilot CLI",
    home=("$COPILOT_HOME", "~/.copilot"),
    transcripts=("session-state",),
    resume_command="copilot --resume={session}",
    call_event="PreToolUse",
    refusal_answer=lambda text: {"permissionDecision": "deny", "permissionDecisionReason": text},
    context_events=("PostToolUse",),
    context_answer=lambda _, text: {"additionalContext": text},
    stop_event="Stop",
    stop_answer=blocking_reason,
)
