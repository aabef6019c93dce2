import json

import pytest
from django.db.models import F

from sessions.actions.erasure import erase_events
from sessions.models import AgentSession, LogEvent
from tests.sessions.log.helpers import edited, exported, verified, verified_export
from tests.support.events import ago, call, message, plan
from todoboard.events.export import UnreadableExportError
from todoboard.events.verifying import AlteredError


@pytest.fixture
def session(team):
    team.send(
        message("s", "user", "Fix the “tests”\n"),
        plan("s", "> Run the tests"),
        call("s", "Bash", {"command": "npm test", "ratio": 1e-7, "big": 1e22}, "3 failed", agent="helper"),
        plan("s", "x Run the tests"),
    )
    return team.session("s")


def test_an_untouched_database_and_its_exports_verify(session):
    assert verified().events == verified_export(exported(session)).events == verified_export(exported()).events == 4


@pytest.mark.parametrize(
    "change",
    [
        {"payload": '{"tool":"Bash","output":"43 passed"}'},
        {"payload": ""},
        {"payload": "", "salt": ""},
        {"payload": '{"tool":"Bash","withheld":true}', "salt": ""},
        {"at": ago(days=1)},
        {"received_at": ago(days=1)},
        *({field: "other"} for field in ("type", "agent", "feed", "source_id", "call_id", "writer", "digest", "hash")),
    ],
)
def test_a_change_to_any_column_is_named(session, change):
    session.log.filter(seq=3).update(**change)
    with pytest.raises(AlteredError, match=f"Event 3 of session {session.uid}"):
        verified()
    with pytest.raises(AlteredError, match=f"Event 3 of session {session.uid}"):
        verified_export(exported(session))


@pytest.mark.parametrize("seq", [1, 2, 4])
def test_a_removed_event_is_named(session, seq):
    lines = exported(session)
    del lines[seq + 1]
    session.log.filter(seq=seq).delete()
    for verify in (verified, lambda: verified_export(lines)):
        with pytest.raises(AlteredError, match=f"Event {seq} .* is missing"):
            verify()


def test_reordered_events_are_named_even_when_renumbered(session):
    lines = exported(session)
    lines[3], lines[4] = lines[4], lines[3]
    with pytest.raises(AlteredError, match=r"Line 4: Event 2 .* out of order"):
        verified_export(lines)
    session.log.filter(seq__in=[2, 3]).update(seq=105 - F("seq"))
    session.log.filter(seq__gt=100).update(seq=F("seq") - 100)
    with pytest.raises(AlteredError, match=r"Event 2 .* altered or moved"):
        verified()


def test_a_log_cannot_be_given_to_another_session(session):
    AgentSession.objects.filter(pk=session.pk).update(name="other")
    with pytest.raises(AlteredError, match="Event 1 "):
        verified()


def test_a_session_cannot_be_hidden_under_another(team, session):
    team.send(plan("other", "Step"))
    AgentSession.objects.filter(pk=session.pk).update(parent=team.session("other"))
    with pytest.raises(AlteredError, match="whose row was removed"):
        verified()


def test_what_is_left_of_an_erased_event_cannot_be_changed(team, session):
    erase_events(session, [3], team.owner)
    assert verified().erased == 1
    session.log.filter(seq=3).update(payload='{"tool":"Bash","output":"43 passed"}')
    with pytest.raises(AlteredError, match=r"Event 3 .* no logged erasure"):
        verified()


def test_an_erasure_excuses_only_the_events_that_it_lists(team, session):
    erase_events(session, [3], team.owner)
    session.log.filter(seq=1).update(payload=LogEvent.objects.get(seq=3).payload, salt="")
    with pytest.raises(AlteredError, match="Event 1 "):
        verified()


def test_a_changed_record_of_access_is_named(team):
    team.project.log.filter(seq=2).update(writer="person:mallory")
    with pytest.raises(AlteredError, match="Event 2 of project 'web'"):
        verified()


def test_an_export_survives_another_json_writer_and_blank_lines(session):
    lines = [json.dumps(json.loads(line)).encode() + b"\r\n\r\n" for line in exported(session)]
    assert verified_export(lines).events == 4


def test_an_export_that_stops_early_or_goes_on_is_not_whole(session):
    lines = exported()
    for length in range(1, len(lines)):
        with pytest.raises(AlteredError):
            verified_export(lines[:length])
    for spoilt in (lines + lines, [lines[0], *lines[2:]], [*lines[:-2], lines[-2][:40] + b"\n", lines[-1]]):
        with pytest.raises(AlteredError):
            verified_export(spoilt)


def test_other_files_and_later_versions_are_told_apart_from_alterations(session):
    header, *rest = exported(session)
    for lines, cause in [
        ([], "empty"),
        ([b"\xff\0[1"], "not an export"),
        ([edited(header, version=2), *rest], "newer"),
    ]:
        with pytest.raises(UnreadableExportError, match=cause):
            verified_export(lines)
