"""The step after a write that moves todo lists made over MCP into the agent's own session."""

from functools import partial

from sessions.actions import plan_handles
from sessions.actions.log import Submission
from sessions.ingest.writer import writer


async def link(submission: Submission) -> None:
    """Link any plan handles in a committed submission. Call it before replying.

    Duplicates are examined too, so a resend repairs a crash between the write and this step.
    """
    if sightings := plan_handles.sightings_in(submission):
        await writer.run(partial(plan_handles.link, submission.key, sightings))
