"""Qwen Code: its description, hook payloads and transcripts, which it calls chats."""

from todoboard.sources.agents import Agent, blocking_reason

AGENT = Agent(
    name="qwen-code",
    title="Qwen Code",
    home=("$QWEN_HOME", "~/.qwen"),
    transcripts=("projects",),
    moved_transcripts="$QWEN_RUNTIME_DIR/projects",
    resume_command="qwen --resume {session}",
    todo_tool_off=True,
    call_event="PreToolUse",
    context_events=("PostToolUse", "PostToolUseFailure"),
    stop_event="Stop",
    stop_answer=blocking_reason,
)
