import pytest

from tests.sources.hooks.replay import NOON, calls_in, events_of, recorded, states_in
from todoboard.sources.hooks import translate

SUBAGENT = "afc087c3c4a3e2cb8"
QUESTIONS = {"questions": [{"question": "Which one?", "options": [{"label": "A"}, {"label": "B"}]}]}


def hook(name, **fields):
    return events_of("claude-code", {"hook_event_name": name, "tool_use_id": "t1", **fields})


def test_a_recorded_session_has_every_call_finished_with_its_outcome():
    events = events_of("claude-code", *recorded("claude-code"))

    calls = calls_in(events)
    assert len(calls) == 24
    assert all(call.finished and call.output for call in calls)
    assert [(call.tool, call.exit_code) for call in calls if call.failed] == [("Bash", 1), ("TaskUpdate", None)]


def test_a_subagent_is_tied_to_its_call_and_edits_its_parents_task_list():
    events = events_of("claude-code", *recorded("claude-code"))

    assert [call.tool for call in calls_in(events, SUBAGENT) if call.parent_list] == ["TaskUpdate"]
    [spawn] = [call.call_id for call in calls_in(events) if call.tool == "Agent"]
    assert any(event.type == "session" and (event.agent, event.parent_call_id) == (SUBAGENT, spawn) for event in events)


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "wait"),
    [
        ("PermissionRequest", "Bash", {"command": "rm -r build"}, ("permission", "rm -r build")),
        ("PermissionRequest", "Edit", {"file_path": "/a.py", "new_string": "x"}, ("permission", "Edit /a.py")),
        ("PermissionRequest", "mcp__db__drop", {"table": "t"}, ("permission", 'mcp__db__drop {"table": "t"}')),
        ("PermissionRequest", "ExitPlanMode", {"plan": "1. Read"}, ("plan", "1. Read")),
        ("PreToolUse", "AskUserQuestion", QUESTIONS, ("question", "Which one? (A / B)")),
    ],
)
def test_a_wait_has_the_exact_request_and_comes_last(name, tool, arguments, wait):
    events = hook(name, tool_name=tool, tool_input=arguments)

    assert states_in([max(events, key=lambda event: event.at)]) == [("waiting", *wait)]


def test_the_same_prompt_shown_twice_is_two_waits():
    payload = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make"}}

    assert len({event.id for event in events_of("claude-code", payload, payload) if event.type == "state"}) == 2


@pytest.mark.parametrize(
    ("response", "code"),
    [
        ({}, 0),
        ({"backgroundTaskId": "b1"}, None),
        ({"interrupted": True}, None),
        ({"returnCodeInterpretation": "x"}, None),
    ],
)
def test_a_shell_call_has_exit_code_0_only_when_that_is_known(response, code):
    [call] = calls_in(hook("PostToolUse", tool_name="Bash", tool_response={"stdout": "out", **response}))

    assert (call.output, call.exit_code) == ("out", code)


def test_a_denied_call_is_an_error():
    denied = {"tool_name": "Bash", "tool_use_id": "t1", "tool_response": "The user doesn't want to proceed with this."}

    assert calls_in(hook("PostToolBatch", tool_calls=[denied]))[0].failed


def test_a_task_notification_is_not_a_persons_prompt():
    events = hook("UserPromptSubmit", prompt="<task-notification>done</task-notification>")

    assert [event.role for event in events if event.type == "message"] == ["system"]


def test_compaction_neither_adds_a_subagent_nor_stops_the_session():
    assert hook("SubagentStop", agent_id="a1", agent_type="") == []
    assert states_in(hook("SessionStart", source="compact")) == []


def test_the_folder_is_the_projects_wherever_the_agent_has_gone():
    payload = {"session_id": "s", "hook_event_name": "Stop", "cwd": "/web/src"}

    assert translate("claude-code", payload, NOON, {"CLAUDE_PROJECT_DIR": "/web"}).folder == "/web"
