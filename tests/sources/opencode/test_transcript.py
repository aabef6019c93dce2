import json

import pytest

from tests.sources.reading import OPENCODE, calls, labels, read, said, tokens, write
from todoboard.sources.base.notes import REWOUND


def export(tmp_path, parts, info=None, **reply):
    message = {"info": {"id": "m", "role": "assistant", **reply}, "parts": parts}
    return read(write(tmp_path / "export.json", [{"info": {"id": "ses_1", **(info or {})}, "messages": [message]}]))


def tool(name, **state):
    return {"type": "tool", "tool": name, "callID": "c", "state": {"status": "completed", "input": {}, **state}}


def test_tokens_add_up_to_the_sessions_own_total():
    events = read(OPENCODE)
    assert (tokens(events, "input"), tokens(events, "output")) == (18150, 660)
    assert (labels(events)["title"], labels(events)["model"]) == ("Add a health endpoint", "mock-model")


def test_failures_that_opencode_calls_completed_are_failures(tmp_path):
    events = export(tmp_path, [tool("bash", metadata={"exit": 2}), tool("invalid"), tool("read")])
    assert [call.failed for call in calls(events)] == [True, True, False]


def test_a_child_session_is_a_subagent_of_the_call_that_started_it(tmp_path):
    parent = export(tmp_path, [tool("task", metadata={"sessionId": "ses_2"})])
    child = export(tmp_path, [tool("read")], info={"id": "ses_2", "parentID": "ses_1"})
    assert labels(parent, "ses_2")["parent_call_id"] == "c"
    assert {(event["session"], event["agent"]) for event in child} == {("ses_1", "ses_2")}


def test_what_is_still_being_written_waits_for_the_next_export(tmp_path):
    parts = [{"type": "text", "id": "p", "text": "Half a sen"}, tool("bash", status="pending")]
    events = export(tmp_path, parts, time={"created": 1735689600000})
    assert (said(events), calls(events)) == ([], [])


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ('"Fix the slugs"', "Fix the slugs"),
        ('"Rename it to \\"slug\\""', 'Rename it to "slug"'),
        ('"Save" should say "Send"', '"Save" should say "Send"'),
        ('"Save"', '"Save"'),
    ],
)
def test_a_prompt_loses_only_the_quotes_that_opencode_run_added(tmp_path, stored, typed):
    assert said(export(tmp_path, [{"type": "text", "id": "p", "text": stored}], role="user")) == [("user", typed)]


def test_a_fork_leaves_its_parents_calls_and_tokens_to_the_parent(tmp_path):
    fork = json.loads(OPENCODE.read_bytes())
    forked_at = fork["info"]["time"]["created"] = fork["info"]["time"]["updated"] + 60_000
    used_id = calls(read(OPENCODE))[0].call_id
    reply = {"id": "m", "role": "assistant", "time": {"created": forked_at, "completed": 1}, "tokens": {"output": 7}}
    fork["messages"].append({"info": reply, "parts": [tool("read") | {"callID": used_id}]})

    events = read(write(tmp_path / "fork.json", [fork]))

    assert ([call.call_id for call in calls(events)], tokens(events, "output")) == ([f"{used_id}:2"], 7)
    assert labels(events)["forked_from"] == "another session"
    assert "forked_from" not in labels(read(OPENCODE))


def test_an_undo_is_noted_after_what_it_took_back(tmp_path):
    events = export(tmp_path, [{"type": "text", "id": "p", "text": "Done"}], info={"revert": {"messageID": "m"}})

    assert said(events) == [("assistant", "Done"), ("system", REWOUND)]
