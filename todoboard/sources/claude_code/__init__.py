"""Claude Code: its description, hook payloads and transcripts."""

from todoboard.sources.agents import Agent, additional_context

AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    home=("$CLAUDE_CONFIG_DIR", "~/.claude"),
    transcripts=("projects",),
    resume_command="claude --resume {session}",
    todo_tool_off=True,
    context_events=("UserPromptSubmit", "PostToolBatch"),
    stop_event="Stop",
    # Context alone makes it go on. It would show the reason for a "block" to its model twice.
    stop_answer=additional_context,
)
