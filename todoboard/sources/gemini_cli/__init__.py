"""Gemini CLI: its description, hook payloads and transcripts, which it calls chats."""

from todoboard.sources.agents import Agent

AGENT = Agent(
    name="gemini-cli",
    title="Gemini CLI",
    home=("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    transcripts=("tmp",),
    resume_command="gemini --resume {session}",
    todo_tool_off=True,
    call_event="BeforeTool",
    refusal_answer=lambda text: {"decision": "deny", "reason": text},
    context_events=("BeforeAgent", "AfterTool"),
    stop_event="AfterAgent",
    stop_answer=lambda _, text: {"decision": "deny", "reason": text},
)
