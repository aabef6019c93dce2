import io

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError

from sessions.actions.dismissals import dismiss
from sessions.actions.erasure import erase_events, erase_session
from sessions.actions.policy import set_patterns
from sessions.actions.restore import restore
from sessions.archive import tables
from sessions.models import AgentSession, Project, ProjectEvent, User
from sessions.models.log import EntryProjection
from tests.sessions.log.helpers import SECRET, TRANSCRIPTS, edited, events_of, exported, tables_holding, verified
from tests.support.events import call, message, plan
from tests.support.team import Team
from todoboard.events.verifying import AlteredError

KEPT = [*tables.KEPT.values(), *tables.KEPT_PER_SESSION.values()]


def load(lines, project=None):
    return restore(io.BytesIO(b"".join(lines)), project)


def empty_the_database():
    Project.objects.all().delete()
    User.objects.all().delete()


def test_every_table_is_exported_rebuilt_or_left_behind_on_purpose():
    named = [*KEPT, *tables.LOGS, *tables.PROJECTED, *tables.LEFT_BEHIND]
    models = [model._meta.label for model in apps.get_models() if not issubclass(model, EntryProjection)]
    assert sorted(named) == sorted(models), "Say in sessions/history/tables.py what an export does with it."


def test_a_kept_row_refers_only_to_what_is_restored_before_it():
    order = [*tables.KEPT.values(), "board.AgentSession", *tables.KEPT_PER_SESSION.values()]
    for label in KEPT:
        targets = {f.related_model._meta.label for f in apps.get_model(label)._meta.concrete_fields if f.is_relation}
        assert targets <= set(order[: order.index(label)])


def test_an_installation_comes_back_whole(team, outsiders):
    for path in TRANSCRIPTS:
        team.send(*events_of(path))
    run, gone = call("s", "Bash", {"command": "npm test"}, "3 failed", id="e"), plan("gone", "Step")
    outsiders.send(message("s", "user", SECRET, id="m"), run, {**run, "output": "43 passed"}, gone)
    erase_events(outsiders.session("s"), [1], outsiders.owner)
    erase_session(outsiders.session("gone"), outsiders.owner)
    set_patterns(team.project, "acme-[0-9]+", team.owner)
    dismiss(outsiders.session("s"), outsiders.viewer)

    def everything():
        sessions = AgentSession.objects.top_level().order_by("uid")
        people = {"web": team, "other": outsiders}
        documents = [people[s.project.name].reader().get(f"/api/v1/sessions/{s.uid}").json() for s in sessions]
        counts = {model: model._default_manager.count() for model in apps.get_models() if model is not ProjectEvent}
        return documents, counts, [(s.head, s.received_at) for s in sessions]

    before, lines, heads = everything(), exported(), set(verified().heads.values())
    empty_the_database()
    load(lines)
    assert everything() == before
    assert heads <= {*verified().heads.values(), *ProjectEvent.objects.values_list("hash", flat=True)}
    assert outsiders.send(gone, message("s", "user", SECRET, id="m")).accepted == 0
    assert tables_holding(SECRET) == set()


def test_a_new_installations_own_people_keys_and_records_stay(team):
    team.send(plan("s", "Step"))
    lines, records = exported(), team.project.log.count()
    empty_the_database()
    fresh = Team("web")
    fresh.owner.set_password("their own password")
    fresh.owner.save()
    load(lines)
    assert fresh.document("s")["todos"]
    assert User.objects.get(username="web-owner").check_password("their own password")
    assert verified().project_records == records * 2 + 1


def test_one_session_goes_into_any_project(team, outsiders):
    team.send(plan("s", "Step", agent="helper"))
    session = team.session("s")
    lines = exported(team.session("s", "helper"))
    with pytest.raises(ValidationError, match="is here already"):
        load(lines)
    AgentSession.objects.all().delete()
    team.send(plan("s", "Another"))
    with pytest.raises(ValidationError, match="another session named 's'"):
        load(lines)
    load(lines, "other")
    assert (outsiders.session("s").uid, outsiders.session("s").head) == (session.uid, session.head)
    assert outsiders.document("s")["subagents"][0]["todos"][0]["content"] == "Step"
    erase_session(outsiders.session("s"), outsiders.owner)
    with pytest.raises(ValidationError, match="was erased here"):
        load(lines, "third")


def test_an_installation_is_not_mixed_into_one_that_is_in_use(team):
    team.send(plan("s", "Step"))
    with pytest.raises(ValidationError, match="'web' is already in use"):
        load(exported())


def test_an_altered_export_loads_nothing(team):
    team.send(plan("first", "Step"), plan("second", "Step"))
    lines = exported()
    empty_the_database()
    with pytest.raises(AlteredError):
        load([*lines[:-2], edited(lines[-2], writer="someone"), lines[-1]])
    with pytest.raises(ValidationError, match="more than a session"):
        load([edited(lines[0], scope="session"), *lines[1:]])
    assert not Project.objects.exists()
