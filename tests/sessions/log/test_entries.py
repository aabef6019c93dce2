import pytest

from sessions.actions.log_entries import System, record, record_in_project
from sessions.log_entries.base import ProjectEntry, SessionEntry, entry_of
from sessions.projections.rebuild import rebuild
from tests.support.events import message, plan
from todoboard.events.types import InvalidEventError

projected = []


class Remark(SessionEntry):
    type = "test_remark"
    text: str

    def project(self, record):
        projected.append((record.seq, record.author, record.agent, self.text))


class Repainted(ProjectEntry):
    type = "test_repainted"
    colour: str


@pytest.fixture(autouse=True)
def _nothing_projected():
    projected.clear()


def test_an_act_joins_the_chain_and_is_projected_again_by_a_rebuild(team):
    team.send(plan("s", "Build", agent="helper"))
    before = team.document("s")
    record(team.session("s", "helper"), Remark(text="Why?"), by=team.reviewer)
    rebuild(team.session("s"))
    assert projected == [(2, "web-reviewer", "helper", "Why?")] * 2
    assert team.document("s") == before
    team.send(message("s", "user", "Go on"))
    assert [event.is_entry for event in team.session("s").log.order_by("seq")] == [False, True, False]


def test_an_act_is_cleaned_like_an_event(team):
    team.send(plan("s", "Build"))
    logged = record(team.session("s"), Remark(text="a\0b ghp_" + "a1B2" * 9), by=team.reviewer)
    assert "ghp_a1B2" not in logged.payload
    assert projected[0][-1] == entry_of(logged).text


@pytest.mark.parametrize("fields", [{"feed": ""}, {"type": "test_remark"}, {"type": "erasure", "feed": ""}])
def test_a_write_key_cannot_pass_for_a_person(team, fields):
    with pytest.raises(InvalidEventError):
        team.send({**message("s", "user", "Approved"), **fields})


def test_each_project_has_its_own_log(team, outsiders):
    start = team.project.log.count()
    record_in_project(outsiders.project, Repainted(colour="red"), by=outsiders.owner)
    logged = record_in_project(team.project, Repainted(colour="blue"), by=System.COMMAND_LINE)
    assert (logged.seq, logged.author, entry_of(logged)) == (start + 1, "the command line", Repainted(colour="blue"))
