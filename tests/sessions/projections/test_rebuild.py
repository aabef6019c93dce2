import time

import pytest
from django.core.management import CommandError, call_command

from sessions import projections
from sessions.actions.log import append
from sessions.jobs import rebuilding
from tests.audit.story import Story
from tests.sessions.projections.faults import break_projection_of
from tests.support.events import plan
from tests.support.server import Server


@pytest.fixture(autouse=True)
def no_earlier_failures(monkeypatch):
    monkeypatch.setattr(rebuilding, "_retries", {})


def test_forgetting_empties_every_table_that_the_stages_fill(team):
    team.send(*Story().prompt("Fix it").start().run("pytest", "1 failed in 1s", 1).tick().events)
    models = [model for stage in projections.STAGES if not stage.forget for model in stage.models]
    assert any(model.objects.exists() for model in models)
    projections.forget([team.session("s")])
    assert [model for model in models if model.objects.exists()] == []
    assert (team.session("s").call_count, team.session("s").revision) == (0, 0)


def test_a_session_that_keeps_failing_is_tried_again_later_and_holds_up_no_other(team, monkeypatch):
    append([team.submission(plan("unlucky", "A"), plan("fine", "B"))], project=False)
    with monkeypatch.context() as patch:
        failures = break_projection_of("unlucky", patch)
        rebuilding.rebuild_outdated_sessions()
        rebuilding.rebuild_outdated_sessions()
    assert (len(failures), team.session("unlucky").revision, team.session("fine").revision) == (1, 0, 1)
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    rebuilding.rebuild_outdated_sessions()
    assert team.session("unlucky").revision == 1


def test_the_command_names_the_sessions_that_it_could_not_rebuild(team, monkeypatch, capsys):
    team.send(plan("unlucky", "A"), plan("fine", "B"))
    break_projection_of("unlucky", monkeypatch)
    with pytest.raises(CommandError, match=str(team.session("unlucky").uid)):
        call_command("rebuild")
    assert capsys.readouterr().out == "Sessions rebuilt: 1\n"
    assert team.session("unlucky").revision == 1


def test_todoboard_rebuild_needs_no_manage_py(tmp_path):
    assert Server(tmp_path).output_of("rebuild") == "Sessions rebuilt: 0"
