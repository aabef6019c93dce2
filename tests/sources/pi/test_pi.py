from tests.sources.reading import FIXTURES, calls, labels, read, said, tokens, write
from tests.sources.replaying import records_of, waits_in
from tests.waits.agents import checked, hook_events
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan
from todoboard.sources.base.notes import REWOUND

SESSION = next(FIXTURES.glob("pi/*16-20-34*.jsonl"))
HEADER, *ENTRIES = records_of(SESSION)


def later(parent, role, **message):
    message = {"role": role, "content": "Again", **message}
    return {"type": "message", "id": "new", "parentId": parent, "timestamp": "2026-12-25T17:00:01Z", "message": message}


def test_a_fork_leaves_its_parents_calls_and_tokens_to_the_parent(tmp_path):
    header = HEADER | {"id": "fork", "timestamp": "2026-12-25T17:00:00Z", "parentSession": str(SESSION)}
    reply = later(ENTRIES[-1]["id"], "assistant", usage={"output": 7})

    events = read(write(tmp_path / "fork.jsonl", [header, *ENTRIES, reply]))

    assert (labels(events)["forked_from"], calls(events), tokens(events, "output")) == (HEADER["id"], [], 7)


def test_going_back_is_noted(tmp_path):
    assert ("system", REWOUND) not in said(read(SESSION))

    events = read(write(tmp_path / "s.jsonl", [HEADER, *ENTRIES, later(ENTRIES[2]["id"], "user")]))
    assert said(events)[-2:] == [("system", REWOUND), ("user", "Again")]


def test_a_toggle_of_an_unknown_id_is_refused():
    outcome = apply_call(Plan(), calls(read(SESSION))[-1])

    assert (outcome.effect, outcome.note) == ("refused", "#9 not found")


def test_a_dialog_is_a_wait():
    shown = waits_in("pi", records_of(FIXTURES / "pi/hooks-wait.jsonl"))

    assert [wait and wait[0] for wait in shown] == [None, "question", None]


def test_a_confirmation_during_a_call_asks_permission():
    call = {"type": "tool_execution_start", "toolCallId": "c", "toolName": "bash", "args": {"command": "rm -r build"}}
    dialog = {"type": "ui_prompt_start", "kind": "confirm", "title": "Allow?", "call": call}

    assert waits_in("pi", [{"event": call}, {"event": dialog}]) == [None, ("permission", "Allow?\nrm -r build")]


def test_an_error_of_the_provider_fails_the_turn():
    end = {"type": "agent_end", "last_message": {"stopReason": "error", "errorMessage": "429"}}

    assert checked(hook_events("pi", {"event": end})).error == "429"


def test_tokens_have_the_model_that_answered_and_their_one_hour_cache_writes(tmp_path):
    usage = {"cacheWrite": 900, "cacheWrite1h": 600}
    reply = later(None, "assistant", model="auto", responseModel="claude-opus-4-6", usage=usage)
    from_file = read(write(tmp_path / "s.jsonl", [HEADER, reply]))
    live = hook_events("pi", {"event": {"type": "message_end", "message": reply["message"]}})

    for events in (from_file, live):
        [counted] = [event["usage"] for event in events if event.get("usage")]
        assert counted.items() >= {"model": "claude-opus-4-6", "cache_write": 900, "cache_write_1h": 600}.items()
