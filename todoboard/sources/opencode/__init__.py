"""opencode: its description, the events that our plugin forwards, and its session exports."""

from todoboard.sources.agents import Agent

AGENT = Agent(
    name="opencode",
    title="opencode",
    home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
    resume_command="opencode --session {session}",
    context_events=("BeforeModel",),  # Our plugin's own event.
)
