"""Cursor: its description, hook payloads and transcripts. These follow its documentation and recordings."""

from todoboard.sources.agents import Agent

AGENT = Agent(
    name="cursor",
    title="Cursor",
    home=("~/.cursor",),
    transcripts=("projects",),
    reports_waits=False,
    stop_event="stop",
    stop_answer=lambda _, text: {"followup_message": text},
    extended_turn_field="loop_count",
)

TRANSCRIPT_TOOLS = ("TodoWrite", "AskQuestion")
"""Not known to fire a hook, so these are taken from the transcript. For all else, the hooks know more."""
