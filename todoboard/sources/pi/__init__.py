"""Pi: its description, the events that our extension forwards, and its session files."""

from todoboard.sources.agents import Agent

AGENT = Agent(
    name="pi",
    title="Pi",
    home=("$PI_CODING_AGENT_DIR", "~/.pi/agent"),
    transcripts=("sessions",),
    moved_transcripts="$PI_CODING_AGENT_SESSION_DIR",
    resume_command="pi --session {session}",
    context_events=("tool_execution_end",),
    stop_event="agent_end",
)
