import pytest

from tests.sources.hooks.replay import calls_in, events_of, recorded, states_in


def test_calls_get_ids_of_their_own_and_yield_to_the_chat_file():
    events = events_of("gemini-cli", *recorded("gemini-cli"))

    assert len(calls_in(events)) == 11
    assert [call.input for call in calls_in(events) if call.failed] == [{"file_path": "fixture.csv"}]
    assert {event.yields_to for event in events if event.type == "tool_call"} == {"transcript"}


@pytest.mark.parametrize(
    ("told", "code"),
    [
        ("Output: ok\nProcess Group PGID: 9", None),
        ("Output: a\nExit Code: 1\nb\nExit Code: 2\nProcess Group PGID: 9", 2),
    ],
)
def test_the_exit_code_is_read_from_the_end_of_what_the_model_was_told(told, code):
    payload = {"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_response": {"llmContent": told}}

    assert calls_in(events_of("gemini-cli", payload))[0].exit_code == code


@pytest.mark.parametrize(
    ("details", "reason"),
    [({"type": "exec", "command": "git push"}, "git push"), ({"type": "edit", "filePath": "/a.py"}, "Edit /a.py")],
)
def test_a_confirmation_is_a_wait(details, reason):
    payload = {"hook_event_name": "Notification", "notification_type": "ToolPermission", "details": details}

    assert states_in(events_of("gemini-cli", payload)) == [("waiting", "permission", reason)]
