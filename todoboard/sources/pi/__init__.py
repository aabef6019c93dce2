"""Pi: its description, the events that our extension forwards, and its session files."""

from todoboard.sources.agents import PLUGIN_CALL_EVENT, Agent

AGENT = Agent(
    name="pi",
    title="Pi",
    home=("$PI_CODING_AGENT_DIR", "~/.pi/agent"),
    transcripts=("sessions",),
    moved_transcripts="$PI_CODING_AGENT_SESSION_DIR",
    resume_command="pi --session {session}",
    call_event=PLUGIN_CALL_EVENT,
    context_events=("tool_execution_end",),
    stop_event="agent_end",
)
