import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources.hooks.replay import NOON, events_of, recorded

AGENTS = ["claude-code", "codex", "gemini-cli"]
ODD_VALUES = st.sampled_from([None, "", "text", 7, True, [], [None, 3], {}, {"questions": [1, {"options": 2}]}])


@pytest.mark.parametrize("agent", AGENTS)
def test_a_replay_brings_nothing_new_but_states(agent):
    def ids(start):
        events = events_of(agent, *recorded(agent), start=start)
        return {(event.agent, event.id) for event in events if event.type != "state"}

    assert ids(NOON) == ids(NOON * 2) != set()


@pytest.mark.parametrize("agent", AGENTS)
def test_every_event_has_an_id_a_time_and_the_hook_feed(agent):
    events = events_of(agent, *recorded(agent))

    assert all(event.id and event.at and event.feed == "hook" for event in events)
    assert {event.yields_to for event in events if event.type == "message"} == {"transcript"}
    assert {event.source for event in events if event.type == "session"} == {agent}


@pytest.mark.parametrize("agent", AGENTS)
def test_an_unknown_hook_event_is_ignored(agent):
    assert events_of(agent, {"hook_event_name": "SomethingNew"}) == []


@pytest.mark.parametrize("agent", AGENTS)
@given(data=st.data())
def test_a_field_of_the_wrong_type_costs_only_itself(agent, data):
    payload = data.draw(st.sampled_from(recorded(agent)))
    field = data.draw(st.sampled_from(sorted(set(payload) - {"session_id", "tool_use_id", "timestamp"})))

    events = events_of(agent, {**payload, field: data.draw(ODD_VALUES)})

    assert {event.session for event in events} <= {payload["session_id"]}
