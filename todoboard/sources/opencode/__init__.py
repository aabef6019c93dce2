"""opencode: its description, the events that our plugin forwards, and its session exports."""

from todoboard.sources.agents import PLUGIN_CALL_EVENT, Agent

AGENT = Agent(
    name="opencode",
    title="opencode",
    home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
    resume_command="opencode --session {session}",
    call_event=PLUGIN_CALL_EVENT,
    context_events=("BeforeModel",),  # Our plugin's own event.
)
