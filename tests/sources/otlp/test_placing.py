"""The spans of one trace find their session and agent, however they are spread over requests."""

import gzip
import json
import random
from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest
from django.utils import timezone

from sessions.actions import traces
from sessions.actions.keys import create_key, revoke_key
from sessions.actions.log import Submission, append
from sessions.models import AgentSession, HeldSpan, LogEvent, Policy, TraceOutline
from tests.sessions.log.helpers import tables_holding
from tests.sources.otlp.test_mapping import SPAN
from tests.sources.reading import FIXTURES
from tests.support.events import todos
from todoboard.sources.otlp.decoding import from_json, from_protobuf
from todoboard.sources.otlp.drafts import draft_of
from todoboard.sources.otlp.mapping import FOR_SUBAGENT, SpanReader
from todoboard.sources.otlp.outline import MOST_NODES, OUTLINE, Place
from todoboard.sources.otlp.placing import LONG_WAIT, SHORT_WAIT, Placer

OPERATIONS = {"run": "invoke_agent", "chat": "chat", "tool": "execute_tool", "step": "agent_step"}
MAIN, HELPER = Place("s"), Place("s", "run-helper")


def span(name, parent, start, end, session=None, **more):
    """The first word of `name` gives its kind. Times are in seconds."""
    attributes = {"gen_ai.operation.name": OPERATIONS.get(name.split("-")[0]), "gen_ai.conversation.id": session}
    attributes |= {"gen_ai.tool.call.id": name} if name.startswith("tool") else {}
    attributes |= {"gen_ai." + key.replace("_", "."): value for key, value in more.items()}
    attributes = {key: value for key, value in attributes.items() if value}
    start, end = (SPAN.start + seconds * 10**9 for seconds in (start, end))
    return replace(SPAN, span_id=name, parent_id=parent, start=start, end=end, attributes=attributes)


def plan(name, parent, start, step, session=None):
    arguments = json.dumps({"todos": todos(step)})
    return span(name, parent, start, start + 1, session, tool_name="write_todos", tool_call_arguments=arguments)


def asking(name, parent, start, call_id, session=None, **more):
    reply = [{"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": "delegate"}]}]
    return span(name, parent, start, start + 1, session, output_messages=json.dumps(reply), **more)


def nested(session="s"):
    """In the order in which they end."""
    return [
        plan("tool-plan", "run-lead", 1, "Refund", session),
        plan("tool-look", "run-helper", 5, "Look", session),
        span("run-helper", "tool-delegate", 4, 7, session, agent_name="helper"),
        span("tool-delegate", "run-lead", 3, 8, session, tool_name="delegate"),
        span("run-lead", "", 0, 9, "s"),
    ]


def recorded(name):
    body = gzip.decompress((FIXTURES / f"otlp/nested/{name}.gz").read_bytes())
    return from_json(json.loads(body)) if name.endswith(".json") else from_protobuf(body)


def drafts(spans):
    reader = SpanReader(spans)
    return [draft_of(reader, index) for index in range(len(spans))]


def places(*steps):
    """Each step is a span that arrives alone, or some seconds that pass."""
    outline, now = {}, 0
    for step in steps:
        if isinstance(step, int):
            now += step
        else:
            outline.setdefault(step.span_id, replace(drafts([step])[0].node, arrived=now))
        Placer("t", outline).place(now)
    return {name: node.place for name, node in outline.items() if node.kind != "other"}


@pytest.mark.parametrize("session", ["s", None], ids=["named on every span", "named on the root"])
def test_a_nested_agent_is_found_in_every_order(session):
    wanted = {"tool-plan": MAIN, "tool-delegate": MAIN, "run-lead": MAIN, "tool-look": HELPER, "run-helper": HELPER}
    for order in permutations(nested(session)):
        assert places(*order) == wanted


@pytest.mark.parametrize("name", ["ai-sdk-6.json", "ai-sdk-7.json", "pydantic-ai.pb"])
def test_real_nested_agents_are_found_in_any_order_and_at_any_pace(name):
    spans, shuffler = recorded(name), random.Random(1)
    slowly = [step for each in spans for step in (each, LONG_WAIT)]
    partings = set()
    for steps in [spans, slowly, *(shuffler.sample(spans, len(spans)) for _ in range(20))]:
        found = places(*steps)
        assert {place.session for place in found.values()} == {"s1"}
        assert len({place.agent for place in found.values()}) == 2
        partings.add(frozenset(span_id for span_id, place in found.items() if place.agent))
    assert [len(subagents) for subagents in partings] == [4]  # Its run, two replies and a call.


def test_a_running_agent_shows_at_once():
    chat, tool = asking("chat-1", "step-1", 1, "tool-1", "s"), span("tool-1", "step-1", 2, 3)
    assert places(chat, tool, asking("chat-2", "step-2", 4, "tool-2", "s")) == dict.fromkeys(
        ["chat-1", "tool-1", "chat-2"], MAIN
    )


def test_an_agent_that_starts_during_an_open_call_shows_as_a_subagent_before_it_ends():
    started = asking("chat-1", "run-lead", 1, "tool-delegate", "s"), asking("chat-2", "run-helper", 4, "tool-2", "s")
    assert places(*started) == {"chat-1": MAIN, "chat-2": None}
    assert places(*started, SHORT_WAIT) == {"chat-1": MAIN, "chat-2": HELPER}


def test_conversations_that_share_a_trace_stay_apart():
    one, other = asking("chat-1", "run-1", 1, "c", "s"), asking("chat-2", "run-2", 3, "c", "other", agent_name="b")
    found = places(one, other, span("tool-2", "run-2", 5, 6), span("tool-1", "run-1", 5, 6))
    assert found == {"chat-1": MAIN, "tool-1": MAIN, "chat-2": Place("other"), "tool-2": Place("other")}


def test_two_agents_under_one_call_are_two_subagents_and_a_tool_under_a_tool_is_none():
    inside = [span(name, "tool-delegate", 4, 5) for name in ("run-a", "run-b", "tool-inner")]
    found = places(*inside, *nested()[3:])
    assert [found[each.span_id].agent for each in inside] == ["run-a", "run-b", None]


def test_an_openinference_agent_under_a_tool_is_a_subagent():
    kinds = [replace(each, attributes={"openinference.span.kind": kind}) for each, kind in zip(
        nested(), ["TOOL", "TOOL", "AGENT", "TOOL", "CHAIN"], strict=True
    )]  # fmt: skip
    assert {name for name, place in places(*kinds).items() if place.agent} == {"tool-look", "run-helper"}


def test_a_trace_that_is_named_too_late_stays_whole_as_its_own_session():
    first, *_, last = nested(None)
    assert places(first, LONG_WAIT - 1) == {"tool-plan": None}
    assert set(places(first, LONG_WAIT, last).values()) == {Place("t")}


def test_spans_whose_parents_form_a_loop_are_placed_in_the_end():
    loop = span("tool-a", "tool-a", 1, 2, "s"), span("chat-b", "tool-a", 1, 2)
    assert set(places(*loop, 2 * LONG_WAIT).values()) == {MAIN}


def key_of(team, secret=None):
    return team.submission(key=secret).key


def log(key, placed):
    append([Submission(key, [event for _, event in placed.events()])])
    traces.forget_held(placed.held)


def export(key, *requests):
    for spans in requests:
        log(key, traces.place(key, drafts(spans)))


def later(monkeypatch, **time):
    moment = timezone.now() + timedelta(**time)
    monkeypatch.setattr(timezone, "now", lambda: moment)


def log_held():
    for key, trace_ids in traces.holding().items():
        log(key, traces.place_held(key, trace_ids))


def steps_of(document):
    return [todo["content"] for todo in document["todos"]]


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [1, 1, 2, 0, 4, 3]])
def test_a_subagent_has_its_own_list_and_its_call_and_a_resend_adds_nothing(team, order):
    spans, key = nested(None), key_of(team)
    export(key, *([spans[index]] for index in order))
    logged = LogEvent.objects.count()
    export(key, spans, *([each] for each in spans))

    [helper] = (lead := team.document("s"))["subagents"]
    assert (steps_of(lead), lead["state"], lead["findings"]) == (["Refund"], "idle", [])
    assert (steps_of(helper), helper["state"], helper["title"]) == (["Look"], "ended", "helper")
    assert team.session("s", "run-helper").summary.label("parent_call_id") == "tool-delegate"
    assert (LogEvent.objects.count(), AgentSession.objects.count(), HeldSpan.objects.count()) == (logged, 2, 0)


@pytest.mark.parametrize("name", ["ai-sdk-6.json", "pydantic-ai.pb"])
def test_spans_that_were_logged_each_by_itself_are_not_logged_again_elsewhere(team, name):
    spans = recorded(name)
    alone = [event for draft in drafts(spans) for event in draft.events if not event.id.startswith(FOR_SUBAGENT)]
    append([Submission(key_of(team), alone)])
    logged = LogEvent.objects.count()
    export(key_of(team), spans)
    assert LogEvent.objects.count() == logged


def test_held_spans_outlast_a_crash_before_they_are_logged(team):
    first, *_, last = nested(None)
    export(key_of(team), [first])
    traces.place(key_of(team), drafts([last]))
    log_held()
    assert steps_of(team.document("s")) == ["Refund"]


def test_a_traces_id_gives_no_way_into_another_senders_session(team, outsiders, monkeypatch):
    first, *_, last = nested(None)
    export(key_of(team), [last])
    export(key_of(outsiders), [first])
    export(key_of(team, create_key(team.project, "write", team.reviewer)), [first])
    later(monkeypatch, seconds=LONG_WAIT)
    log_held()
    assert [steps_of(each) for each in (team.document("s"), team.document("t"), outsiders.document("t"))] == [
        [], ["Refund"], ["Refund"]
    ]  # fmt: skip


def test_what_is_held_is_redacted_and_goes_with_its_key(team):
    Policy.objects.update_or_create(project=team.project, defaults={"patterns": r"ACME-\d+"})
    export(key_of(team), [plan("tool-1", "run-1", 1, "> Refund ACME-4471")])
    assert (tables_holding("Refund"), tables_holding("ACME-4471")) == ({"board.HeldSpan"}, set())
    revoke_key(key_of(team), by=team.owner)
    traces.forget_old()
    assert tables_holding("Refund") == set()


def test_what_is_kept_of_traces_is_bounded(team, monkeypatch):
    export(key_of(team), [span("query", "request", 1, 2)])
    assert not TraceOutline.objects.exists()

    export(key_of(team), nested(), [span(f"query-{n}", "run-lead", 1, 2) for n in range(MOST_NODES)])
    outline = OUTLINE.validate_json(TraceOutline.objects.get().nodes)
    assert (len(outline), outline["run-helper"].place) == (MOST_NODES, HELPER)

    export(key_of(team), [replace(span(f"run-{n}", f"lost-{n}", 1, 2), trace_id="many") for n in range(60)])
    assert not HeldSpan.objects.exists()

    later(monkeypatch, minutes=61)
    traces.forget_old()
    assert not TraceOutline.objects.exists()
