"""The stored waits: equal in any order, equal to `todoboard check`, and cheap in a long session."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sessions.models import LogEvent, WaitPeriod
from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call, labels, message, state
from tests.waits.agents import checked
from todoboard.events.waits.tracker import MAX_OPEN

CALLS = st.sampled_from("abc")


def optional(*values):
    return st.sampled_from([None, *values])


def event_of(kind, /, **fields):
    common = {"agent": optional(None, "scout"), "feed": st.sampled_from(["api", "hook", "transcript"])}
    return st.fixed_dictionaries({"type": st.just(kind), **common, **fields})


WAITS = event_of(
    "state",
    state=st.just("waiting"),
    kind=optional("permission", "permission", "question", "plan"),
    reason=optional("make", "make all"),
    call_id=optional(None, None, *"abc"),
    tool=optional("Bash"),
    wait_id=optional(None, None, "x", "y"),
    blocking=optional(True, True, False),
    reminder=optional(False, False, True),
)
EVENTS = st.one_of(
    WAITS,
    WAITS.map(dict),
    event_of("tool_call", call_id=CALLS, tool=st.just("Bash"), input=optional("make", "make all")),
    event_of("tool_result", call_id=CALLS, is_error=st.booleans()),
    event_of("message", role=st.sampled_from(["user", "assistant"]), text=st.just("Words")),
    event_of("state", state=st.just("working"), call_id=optional("a"), wait_id=optional("x")),
    event_of("state", state=st.sampled_from(["idle", "ended"]), background=optional([], ["scout"])),
    event_of("state", state=st.just("idle"), reminder=st.booleans(), failed=st.booleans()),
    event_of("session", agent=st.just("scout"), parent_call_id=CALLS),
)


def states_in(document):
    fields = ("agent", "state", "error", "waits")
    return [[agent[name] for name in fields] for agent in (document, *document["subagents"])]


def stored(team, name):
    rows = WaitPeriod.objects.filter(root=team.session(name)).order_by("key")
    return [row.wait for row in rows], states_in(team.document(name))


def reasons(team):
    return [wait["reason"] for wait in team.document("s")["waits"]]


# The fixture outlives each example, which only ever adds sessions under new names.
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(EVENTS, min_size=4, max_size=14), st.data())
def test_any_order_and_repetition_ends_like_a_rebuild_and_like_check(team, drawn, data):
    name = f"session-{team.project.sessions.count()}"
    # From now, or the session would have gone quiet in a long run of the suite.
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=1)
    events = [
        {**event, "session": name, "id": str(place), "at": (start + timedelta(seconds=place)).isoformat()}
        for place, event in enumerate(drawn)
    ]
    unsent = data.draw(st.permutations(events + data.draw(st.lists(st.sampled_from(events), max_size=3))))
    while unsent:
        size = data.draw(st.integers(1, 3))
        team.send(*unsent[:size])
        unsent = unsent[size:]

    delivered = stored(team, name)
    assert delivered[1] == states_in(checked(events).model_dump(mode="json"))
    rebuild(team.session(name))
    assert delivered == stored(team, name)


def test_an_ended_wait_keeps_its_call_kind_start_and_end(team):
    asked = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
    answered = asked + timedelta(seconds=40)
    team.send(state("s", "waiting", kind="permission", call_id="c", at=asked.isoformat()))
    key = team.document("s")["waiting"]["id"]
    team.send(call("s", "Bash", "make", call_id="c", at=answered.isoformat()))

    row = WaitPeriod.objects.get()
    assert (row.key, row.call_id, row.kind, row.started_at, row.ended_at) == (key, "c", "permission", asked, answered)
    assert row.wait.ending == "answered"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"session": "s", "type": "tool_result", "call_id": "c"}, []),
        (call("s", "Bash", "ls", None), []),
        (message("s", "assistant", "Thanks"), []),
        (state("s", "working"), []),
        (state("s", "waiting", reason="And this?"), ["And this?"]),
        (message("s", "system", "A note"), ["May I?"]),
        (labels("s", title="A title"), ["May I?"]),
    ],
)
def test_a_wait_that_names_no_call_ends_when_the_agent_goes_on(team, later, expected):
    team.send(state("s", "waiting", reason="May I?"), later)
    assert reasons(team) == expected


def test_past_the_limit_a_new_wait_replaces_the_oldest(team):
    team.send(*(state("s", "waiting", wait_id=str(number), reason=str(number)) for number in range(MAX_OPEN + 2)))
    assert reasons(team) == [str(number) for number in range(2, MAX_OPEN + 2)]


def test_an_event_under_an_open_wait_reads_no_earlier_event(team, monkeypatch):
    team.send(state("s", "waiting", blocking=False, reason="Keep?", at=ago(hours=1)))
    team.send(*(call("s", "Read", {}) for _ in range(50)))
    read, as_event = [], LogEvent.as_event
    monkeypatch.setattr(LogEvent, "as_event", lambda record, name: read.append(record.seq) or as_event(record, name))

    team.send(call("s", "Read", {}))
    assert ([seq for seq in read if seq < 50], reasons(team)) == ([], ["Keep?"])


def test_a_session_whose_waits_are_over_pays_nothing_for_them(team):
    team.send(state("s", "waiting"), state("s", "working"))
    with CaptureQueriesContext(connection) as queries:
        team.send(call("s", "Read", {}))
    assert not [query for query in queries if "waitperiod" in query["sql"]]
