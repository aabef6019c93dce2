"""The step after a write, for routes that take an agent's own account of its calls."""

from functools import partial

from sessions.actions import plan_handles
from sessions.actions.log import Submission
from sessions.ingest.writer import writer


async def link(submission: Submission) -> None:
    """Call it before answering. It looks at duplicates too, so a resend makes up for a crash between the two steps."""
    if sightings := plan_handles.sightings_in(submission):
        await writer.run(partial(plan_handles.link, submission.key, sightings))
