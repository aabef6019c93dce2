"""A step is "worked on" only once one of its calls has run, on the page, in the API and in `todoboard check`."""

import pytest
from django.db.models import Q

from sessions.queries.session_page.steps import load_steps
from tests.audit.story import Story


def refused(story):
    return story.edit(refused=True)


def waiting(story):
    story.add("tool_call", call_id="held", tool="Bash", input={"command": "rm -r out"})
    return story.add("state", state="waiting", kind="permission", call_id="held")


@pytest.mark.parametrize(
    ("tell", "verdict"),
    [
        (refused, None),
        (waiting, None),
        (lambda story: refused(story).plan("x Tidy up"), "cannot_tell"),
        (lambda story: waiting(refused(story).edit()), "worked_on"),
    ],
)
def test_a_call_that_has_not_run_is_no_work(team, tell, verdict):
    story = tell(Story().plan("> Tidy up"))
    team.send(*story.events)
    (work,) = load_steps(team.session("s"), Q()).values()
    assert (story.verdict, team.document("s")["steps"][0]["verdict"], work.verdict) == (verdict,) * 3
