from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from sessions.actions.erasure import erase_events, erase_expired_sessions, erase_session
from sessions.actions.policy import set_retention
from sessions.log_entries.base import entry_of
from sessions.models import AgentSession, Finding, LogEvent
from sessions.privacy.copies import holding
from sessions.projections.rebuild import rebuild
from tests.sessions.log.helpers import SECRET, TRANSCRIPTS, events_of, kinds_found, tables_holding, verified
from tests.support.events import ago, call, labels, message, plan, state

COMMAND = f"deploy --with {SECRET}"


def erase_text(team, name, text=SECRET):
    session = team.session(name)
    return erase_events(session, [record.seq for record in holding(session, text)], team.owner)


def test_a_call_goes_with_every_feeds_copy_and_nothing_else(team):
    team.send(
        call("s", "Bash", {"command": COMMAND}, "ok", call_id="c", id="1", feed="hook"),
        state("s", "waiting", kind="permission", reason=COMMAND, feed="hook"),
        call("s", "Bash", {"command": COMMAND}, None, call_id="c", feed="transcript"),
        {"session": "s", "type": "tool_result", "call_id": "c", "output": SECRET, "feed": "transcript"},
        call("s", "exec_command", {"cmd": COMMAND}, "ok", feed="script", yields_to="other"),
        call("s", "Bash", {"command": COMMAND}, f"no, {SECRET}", call_id="c", id="1", feed="hook"),
        call("s", "Bash", {"command": "ls"}, "ok"),
    )
    erase_events(team.session("s"), [1], team.owner, "Leaked")
    assert tables_holding(SECRET) == set()
    assert verified().erased == 6
    assert team.document("s")["tool_calls"] == 3
    record = team.session("s").log.latest("seq")
    assert (record.author, entry_of(record).describe()) == ("web-owner", "erased events 1, 2, 3, 4, 5, 7: Leaked")


def test_the_same_command_run_again_is_another_call(team):
    runs = [call("s", "Bash", {"command": "npm run test:all"}, out, at=ago(hours=1)) for out in (SECRET, "ok", "fine")]
    team.send(*runs[:2])
    erase_text(team, "s")
    team.send(runs[2])
    assert team.session("s").log.filter(payload__contains="test:all").count() == 2


def test_a_text_leaves_titles_plans_findings_and_subagents(team):
    team.send(
        message("s", "user", f'Use "{SECRET}"'),
        labels("s", title=SECRET, agent="helper"),
        plan("s", f"> Try {SECRET}", "Ship"),
        call("s", "Write", {"file_path": f"/{SECRET}.txt", "content": "x"}, "ok"),
        plan("s", "> Ship"),
        {"session": "s", "type": "marker", "kind": "compaction", "text": SECRET},
    )
    assert len(tables_holding(SECRET)) > 5
    assert team.reader().get("/api/v1/sessions", {"q": SECRET}).json()["items"]
    erase_text(team, "s")
    assert tables_holding(SECRET) == set()
    assert team.reader().get("/api/v1/sessions", {"q": SECRET}).json()["items"] == []
    assert verified().erased == 5


def test_neither_a_resend_nor_a_late_copy_brings_it_back(team):
    then = ago(minutes=5)
    said, running = message("s", "user", SECRET, at=then), call("s", "Bash", {"command": COMMAND}, None, call_id="c")
    team.send(said, running)
    erase_text(team, "s")
    rebuild(team.session("s"))
    team.send(said, running)
    team.send(
        {**said, "feed": "transcript", "id": "m"},
        {"session": "s", "type": "tool_result", "call_id": "c", "output": SECRET, "feed": "transcript"},
        call("s", "exec_command", {"cmd": COMMAND}, SECRET, feed="script", yields_to="other", at=then),
    )
    assert tables_holding(SECRET) == set()
    assert team.session("s").calls.get(call_id="c").finished_at
    assert kinds_found(team, "s") == []


def test_an_erasure_cannot_be_erased(team):
    team.send(message("s", "user", SECRET))
    erase_text(team, "s")
    assert erase_events(team.session("s"), [1, 2], team.owner) == []


HONEST = [
    message("s", "user", "Fix the parser"),
    plan("s", "> Fix the parser", "Run the tests", "Update the docs"),
    call("s", "Edit", {"file_path": "parser.py"}, "ok"),
    plan("s", "x Fix the parser", "> Run the tests", "Update the docs"),
    call("s", "Bash", {"command": "pytest"}, "1 failed", exit_code=1),
    call("s", "Edit", {"file_path": "parser.py"}, "ok"),
    call("s", "Bash", {"command": "pytest"}, "9 passed", exit_code=0),
    plan("s", "x Fix the parser", "x Run the tests", "Update the docs"),
    message("s", "user", "Skip the docs. Add a changelog entry."),
    plan("s", "> Add a changelog entry", "Bump the version"),
    call("s", "Edit", {"file_path": "CHANGELOG.md"}, "ok"),
    call("s", "Edit", {"file_path": "pyproject.toml"}, "ok"),
    plan("s", "x Add a changelog entry", "> Bump the version"),
    plan("s", "x Bump the version"),
    state("s", "ended"),
]


@pytest.mark.parametrize("path", [None, *TRANSCRIPTS], ids=lambda path: path.name[-20:] if path else "honest")
def test_erasing_any_one_event_adds_no_finding(team, path):
    team.send(*(events_of(path) if path else HONEST))

    def found():
        rows = Finding.objects.undismissed().values_list("session", "kind", "todo")
        return {(agent, kind, kind == "left_open" or todo) for agent, kind, todo in rows}

    before, added = found(), {}
    events = LogEvent.objects.filter(type="tool_call") | LogEvent.objects.filter(payload__contains='"role":"user"')
    for record in events:
        with transaction.atomic():
            erase_events(record.session, [record.seq], team.owner)
            if new := found() - before:
                added[record.seq] = new
            transaction.set_rollback(True)
    assert added == {}


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.name[-20:])
def test_an_erased_session_stays_erased_when_it_is_imported_again(team, path):
    events = events_of(path)
    team.send(*events)
    for session in AgentSession.objects.top_level():
        erase_session(session, team.owner)
    assert team.send(*events).erased == len(events)
    assert not AgentSession.objects.exists()


def test_an_erased_session_leaves_only_a_record_and_its_name_can_be_used_again(team, outsiders):
    old = [message(SECRET, "user", SECRET, at=ago(hours=1)), plan(SECRET, SECRET, agent="helper")]
    team.send(*old)
    session = team.session(SECRET)
    erase_session(team.session(SECRET, "helper"), team.owner)
    assert tables_holding(SECRET) == set()
    assert verified().erased_sessions == {str(session.uid): session.head}
    receipt = team.send(*old, plan(SECRET, "Something new"))
    assert (receipt.accepted, receipt.erased) == (1, 2)
    assert team.send(*old).accepted == 0
    assert outsiders.send(*old).accepted == 2


def test_retention_is_off_by_default_and_goes_by_arrival(team, outsiders):
    for people in (team, outsiders):
        people.send(plan("old", "Step"), plan("imported today", "Step", at=ago(days=400)))
    AgentSession.objects.filter(name="old").update(received_at=timezone.now() - timedelta(days=32))
    assert erase_expired_sessions() == 0
    set_retention(team.project, 30, team.owner)
    assert erase_expired_sessions() == 1
    assert [session.name for session in team.project.sessions.all()] == ["imported today"]
    assert team.project.log.latest("seq").author == "retention"
    assert verified().sessions == 3
