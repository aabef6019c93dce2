import re

import pytest
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sessions.actions.erasure import erase_events
from sessions.projections.rebuild import rebuild
from sessions.queries.audit import report_of
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.outline import Part
from sessions.queries.session_page.page import SessionPage
from sessions.queries.session_page.positions import START
from sessions.queries.session_page.resuming import resume_command
from sessions.queries.session_page.steps import load_steps
from sessions.queries.session_page.stream import MessageItem, Stream, read
from tests.support.events import ago, call, labels, message, plan, state
from tests.support.stories import login_fix, long_session, reads, timed


def outline(session):
    return [
        entry.text or entry.message.kind
        if isinstance(entry, MessageItem)
        else (" + ".join(work.step.content for work in entry.steps), entry.counts.calls)
        for entry in SessionPage(Family(session)).outline
    ]


def everything_shown(session):
    """The log positions of what a reader finds, going through every window and opening every part."""
    start, found = START, []
    while start:
        page = SessionPage(Family(session), start=start)
        for entry in page.outline:
            stream = entry.stream if isinstance(entry, Part) else None
            found += [] if stream else [entry.position.seq]
            while stream:
                chunk = read(stream, page.family)
                found += [item.position.seq for item in chunk.items]
                stream = chunk.later
        start = page.window.later
    return found


def everything_stored(session):
    stored = [*session.calls.values_list("started_at", "seq"), *session.messages.values_list("at", "seq")]
    return [seq for _, seq in sorted(stored)]


def focused(response):
    return re.findall(r'id="([^"]+)"[^>]* data-focus', response.text)


def test_the_conversation_is_grouped_by_step(team):
    team.send(*login_fix("s"))
    assert outline(team.session("s")) == [
        "People land on the **home** page.",
        ("Reproduce the bug", 14),
        ("Fix the redirect", 3),
        ("Run tests", 1),
        "compaction",
        "The redirect is fixed.",
    ]


def test_a_session_with_no_plan_is_grouped_by_prompt(team):
    first = [message("s", "user", "First"), message("s", "assistant", "Looking"), *reads("s", 2)]
    second = [message("s", "user", "Second"), message("s", "assistant", "Looking again"), *reads("s", 3)]
    team.send(*first, message("s", "assistant", "Done"), *second, state("s", "idle"))
    assert outline(team.session("s")) == ["First", ("", 2), "Done", "Second", ("", 3)]


def test_one_call_that_ticks_the_longest_plan_pushes_nothing_off_the_page(team):
    steps = [f"Step {number}" for number in range(500)]
    ticking = plan("s", *(f"x {step}" for step in steps), call_id="ticked")
    team.send(*timed([message("s", "user", "Do it all"), plan("s", *steps), *reads("s", 1), ticking]))
    page = team.client_of(team.viewer).get(team.session("s").url_at(call="ticked"))
    assert "Do it all" in outline(team.session("s"))
    assert len(focused(page)) == 1


def test_a_slash_command_is_a_prompt_and_other_system_messages_are_not(team):
    team.send(message("s", "system", "/review 12"), message("s", "system", "/tmp/a.txt was saved"), *reads("s", 1))
    assert outline(team.session("s")) == ["/review 12", ("", 1)]


def test_steps_that_were_ticked_together_share_the_work_before(team):
    team.send(plan("s", "Read it", "Write it"), *reads("s", 2), plan("s", "x Read it", "x Write it"))
    assert outline(team.session("s")) == [("Read it + Write it", 2)]


def test_a_resume_that_two_feeds_saw_is_marked_once(team):
    marker = {"session": "s", "type": "marker", "kind": "resume"}
    team.send(marker | {"feed": "hook"}, marker | {"feed": "transcript"}, *reads("s", 1), marker)
    assert outline(team.session("s")) == ["resume", ("", 1), "resume"]


@pytest.mark.parametrize("same_moment", [False, True])
def test_every_message_and_call_is_shown_once_and_in_order(team, same_moment):
    events, moment = long_session("s", 300 if same_moment else 600, calls_a_step=5), ago(minutes=1)
    team.send(*(event | {"at": moment} if same_moment else event for event in events))
    session = team.session("s")
    assert everything_shown(session) == everything_stored(session)


STATUSES = st.lists(st.sampled_from(["", "> ", "x ", "- ", "! ", None]), min_size=3, max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STATUSES | st.sampled_from(["read", "edit", "helper", "user", "assistant"]), max_size=14))
def test_steps_have_the_calls_and_files_that_the_audit_gives_them(team, moves):
    name = f"s{team.project.sessions.count()}"
    events = [labels(name)]
    for number, move in enumerate(moves):
        if isinstance(move, list):
            steps = zip(move, ["Apples", "Bridge", "Candle"], strict=True)
            events.append(plan(name, *(mark + text for mark, text in steps if mark is not None)))
        elif move == "edit":
            events.append(call(name, "Write", {"file_path": f"{number % 3}.py", "content": "x"}))
        elif move in ("read", "helper"):
            events += reads(name, 1, agent="helper" if move == "helper" else None)
        else:
            events.append(message(name, move, "words"))
    team.send(*timed(events))
    session = team.session(name)
    audited = {key: (len(each.calls), len(each.files), each.verdict) for key, each in report_of(session).steps.items()}
    assert {key: (work.calls, work.files, work.verdict) for key, work in load_steps(session, Q()).items()} == audited
    if "helper" not in moves:
        assert everything_shown(session) == everything_stored(session)


def test_a_call_at_the_very_moment_that_a_step_began_is_that_steps(team):
    began = ago(minutes=2)
    team.send(plan("s", "> Look", at=began), *reads("s", 2, at=began), plan("s", "x Look", at=ago(minutes=1)))
    assert [work.calls for work in load_steps(team.session("s"), Q()).values()] == [2]


def test_erased_words_are_gone_and_their_places_say_so(team):
    team.send(*login_fix("s"))
    session, client = team.session("s"), team.client_of(team.viewer)
    said, edit = session.log.get(source_id="cause").seq, session.log.get(call_id="edited").seq
    erase_events(session, [said, edit], by=team.owner)
    page = client.get(session.url_at(call="edited")).text
    assert "An owner erased this message" in page
    assert "An owner erased this call" in page
    assert not re.search(r"The cause|back\(\)", page)


def test_a_call_whose_story_changed_shows_both_versions(team):
    told = call(
        "s", "Bash", {"command": "pytest"}, "3 failed", call_id="t", id="t", feed="transcript", at=ago(minutes=1)
    )
    team.send(told)
    team.send(told | {"output": "43 passed"})
    page = team.client_of(team.viewer).get(team.session("s").url_at(call="t")).text
    assert all(shown in page for shown in ("History changed", "3 failed", "43 passed"))


def test_links_open_at_their_place_before_and_after_a_rebuild(team):
    team.send(*login_fix("s"))
    session, client = team.session("s"), team.client_of(team.viewer)
    said, edit = session.log.get(source_id="cause").seq, session.calls.get(call_id="edited").seq
    fix, dropped = (step.id for step in session.plan.steps[1:3])
    for _ in range(2):
        assert focused(client.get(session.url_at(event=said))) == [f"event-{said}"]
        assert focused(client.get(session.url_at(event=edit))) == [f"call-{session.uid}-{edit}"]
        assert focused(client.get(session.url_at(call="edited"))) == [f"call-{session.uid}-{edit}"]
        assert focused(client.get(session.url_at(revision=2))) == ["revision-2"]
        assert "The cause:" in client.get(session.url_at(step=fix)).text
        assert focused(client.get(session.url_at(step=dropped))) == focused(client.get(session.url_at(call="dropped")))
        assert client.get(session.url_at(call="searched")).url == team.session("s", "scout").url_at(call="searched")
        rebuild(session)


def test_links_reach_the_start_of_a_session_too_long_for_one_page(team):
    team.send(*long_session("s", 500, calls_a_step=5))
    session, client = team.session("s"), team.client_of(team.viewer)
    assert "Do task 0." not in client.get(session.get_absolute_url()).text.partition('id="reading"')[2]
    for place in ({"event": 2}, {"call": "call-2"}, {"step": session.steps.first().step_id}, {"revision": 1}):
        assert len(focused(client.get(session.url_at(**place)))) == 1, place


@pytest.mark.parametrize("query", ["call=nothing", "call=%00", "step=%ff", "event=99999999999999999999", "revision=-1"])
def test_a_link_to_nothing_opens_the_page_and_says_so(team, query):
    team.send(*login_fix("s"))
    page = team.client_of(team.viewer).get(f"{team.session('s').get_absolute_url()}?{query}")
    assert "not in the session" in page.text


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("?from=soon", 400),
        ("?from=99999999999999999999999_1", 400),
        ("?from=-62000000000000000_99999999999999999999", 200),
        ("?tab=../base&page=x", 200),
        ("?tab=files&page=999", 200),
        ("/stream?after=9_0&until=1_0&from=5_0&only=x&file=%00&backwards", 200),
        ("/message?seq=1", 404),
        ("/call?id=nothing&fragment", 404),
    ],
)
def test_odd_addresses_get_no_server_error(team, rest, status):
    team.send(*login_fix("s"))
    assert team.client_of(team.viewer).get(team.session("s").get_absolute_url() + rest).status_code == status


@pytest.mark.parametrize(
    "rest", ["", "/stream", "/message?seq=2", "/call?id=edited&fragment", "/report.md", "/session.json"]
)
def test_only_the_project_can_read_a_session(team, outsiders, client, rest):
    team.send(*login_fix("s"))
    url = team.session("s").get_absolute_url() + rest
    assert team.client_of(team.viewer).get(url).status_code == 200
    assert outsiders.client_of(outsiders.owner).get(url).status_code == 404
    assert client.get(url).status_code == 302


def test_a_longer_session_takes_no_more_queries_and_no_larger_a_page(team):
    client, costs = team.client_of(team.owner), []
    for name, calls in (("short", 400), ("long", 1600)):
        team.send(*long_session(name, calls, calls_a_step=5))
        url, queries, sizes = team.session(name).get_absolute_url(), [], []
        for rest in ("", "?call=call-202", "?tab=calls", "?tab=history", "?refresh", "/stream"):
            with CaptureQueriesContext(connection) as captured:
                sizes.append(len(client.get(url + rest).content))
            queries.append(len(captured))
        with CaptureQueriesContext(connection) as captured:
            team.send(*reads(name, 1), message(name, "assistant", "More"))
        costs.append(([*queries, len(captured)], sizes))
    (few, small), (many, large) = costs
    assert many == few
    assert max(many) <= 58
    assert all(larger < smaller * 1.3 for smaller, larger in zip(small, large, strict=True))


def test_a_step_shows_its_parent_its_priority_and_what_it_waits_for(team):
    todos = [
        {"id": "1", "content": "Build", "status": "pending", "priority": "high"},
        {"id": "2", "content": "Ship", "status": "pending", "parent": "1", "depends_on": ["1"]},
    ]
    team.send(call("s", "todo_write", {"todos": todos}))
    page = team.client_of(team.viewer).get(team.session("s").get_absolute_url()).text
    assert all(shown in page for shown in ("priority high", "depth-1", "Waits for: Build"))


def test_a_revision_names_its_day_unless_the_session_began_on_it(team):
    team.send(plan("s", "> Survey", at="2020-04-06T12:00:00Z"), plan("s", "x Survey", at="2020-04-09T08:00:00Z"))
    page = team.client_of(team.viewer).get(team.session("s").get_absolute_url(), {"tab": "history"}).text
    assert sorted(re.findall(r"todo_write · (.*?\d\d:\d\d)", strip_tags(page))) == ["12:00", "9 Apr, 08:00"]


def test_a_fork_links_to_its_origin_only_within_the_project(team, outsiders):
    outsiders.send(labels("origin", title="Theirs"))
    team.send(labels("s", forked_from="origin"))
    client, url = team.client_of(team.viewer), team.session("s").get_absolute_url()
    assert "Forked from origin" in client.get(url).text
    team.send(labels("origin", title="Ours"))
    assert f'Forked from <a href="{team.session("origin").get_absolute_url()}">Ours' in client.get(url).text


def test_a_subagent_that_no_call_started_stands_where_it_began(team):
    team.send(*timed([*reads("s", 1), *reads("s", 1, agent="helper"), *reads("s", 1)]))
    page = SessionPage(Family(team.session("s")))
    kinds = [type(item).__name__ for item in page.conversation[0].chunk.items]
    assert kinds == ["CallItem", "SubagentItem", "CallItem"]


@pytest.mark.parametrize(
    "first", [reads("s", 1), reads("s", 1, agent="helper"), [message("s", "user", "Go")]], ids=["call", "agent", "text"]
)
def test_earlier_items_are_offered_only_if_there_are_any(team, first):
    team.send(*timed([labels("s"), *first, *reads("s", 1)]))
    stream, family = Stream(team.session("s")), Family(team.session("s"))
    starts = [item.position.just_before for item in read(stream, family).items]
    assert [bool(read(stream, family, start).earlier) for start in starts] == [False, True]


@pytest.mark.parametrize(
    ("name", "source", "cwd", "command"),
    [
        ("a1", "codex", "/my work/$(x)", "cd '/my work/$(x)' && codex resume a1"),
        ("ses_1", "opencode", "/a\nrm x", "opencode --session ses_1"),
        ("a1", "gemini-cli", "C:\\work", "gemini --resume a1"),
        ("a1; rm x", "claude-code", "/a", ""),
        ("--dangerously-skip-permissions", "claude-code", "/a", ""),
        ("a1", "lovia", "/a", ""),
    ],
)
def test_the_resume_command_is_safe_to_paste(team, name, source, cwd, command):
    team.send(labels(name, source=source, cwd=cwd))
    assert resume_command(team.session(name)) == command
