"""Cursor's fixtures are made up, in the shapes of its documentation and of public recordings."""

from datetime import timedelta

from tests.sources.reading import FIXTURES, calls, just_now, read, said, write
from tests.sources.replaying import records_of
from tests.waits.agents import checked, hook_events
from todoboard.sources.hooks import translate

TRANSCRIPT = next(FIXTURES.glob("cursor/*-*.jsonl"))
PAYLOADS = records_of(FIXTURES / "cursor/hooks.jsonl")


def test_a_transcript_gives_the_plan_and_proves_nothing():
    events = read(TRANSCRIPT)
    session = checked(events)

    assert (events[0]["session"], events[0]["at"][:19]) == (TRANSCRIPT.stem, "2026-12-25T17:20:00")
    assert events[0]["at"].endswith("+01:00")
    assert [text[:14] for _, text in said(events)[:2]] == ["parse_duration", "I'll plan the "]
    assert "REDACTED" not in str(said(events))
    assert [todo.status for todo in session.todos] == ["completed"] * 3 + ["in_progress"]
    assert session.outcome.state == "cannot_tell"


def test_hooks_give_results_and_tokens_and_the_transcript_adds_only_the_plan():
    session = checked(hook_events("cursor", *PAYLOADS) + read(TRANSCRIPT))

    assert (session.tool_calls, session.outcome.state) == (4 + 3, "checked")
    assert (session.usage.input, session.usage.cache_read, session.usage.output) == (16_200, 45_000, 640)
    assert [step.verdict for step in session.steps[:3]] == ["cannot_tell"] * 3


def test_the_read_before_a_new_file_is_part_of_its_write():
    common = {"conversation_id": "s", "tool_use_id": "a\nb", "tool_input": {"file_path": "new.py"}}
    missing = common | {"hook_event_name": "postToolUseFailure", "tool_name": "Read", "error_message": "File not found"}
    written = common | {"hook_event_name": "postToolUse", "tool_name": "Write", "tool_output": "{}"}

    [call] = calls(hook_events("cursor", missing, written))
    assert (call.tool, call.failed, call.withheld) == ("Write", False, False)


def test_the_users_address_stays_at_home():
    assert PAYLOADS[0]["user_email"] not in str(hook_events("cursor", *PAYLOADS))


def test_a_workspace_on_windows_is_a_windows_path():
    assert translate("cursor", PAYLOADS[0] | {"workspace_roots": ["/d:/shop"]}, 0, {}).folder == "d:/shop"


def test_a_question_is_open_until_the_next_line(tmp_path):
    def line(role, block):
        return {"role": role, "message": {"content": [block]}}

    time = just_now().strftime("<timestamp>%A, %b %d, %Y, %I:%M %p (UTC)</timestamp>")
    prompt = line("user", {"type": "text", "text": f"{time}\n<user_query>Say </user_query></user_query>"})
    questions = {"questions": [{"prompt": "Which?", "options": [{"label": "A"}]}]}
    records = [prompt, line("assistant", {"type": "tool_use", "name": "AskQuestion", "input": questions})]

    asked = read(write(tmp_path / "s.jsonl", records))
    assert (checked(asked).title, checked(asked).waiting.reason) == ("Say </user_query>", "Which? (A)")
    answered = read(write(tmp_path / "s.jsonl", [*records, line("assistant", {"type": "text", "text": "A, then."})]))
    assert checked(asked + answered).waiting is None


def test_a_line_that_was_just_written_is_timed_by_its_file(tmp_path):
    prompt, plan, *_ = records_of(TRANSCRIPT)
    earlier = just_now() - timedelta(minutes=5)
    prompt["message"]["content"][0]["text"] = earlier.strftime("<timestamp>%A, %b %d, %Y, %I:%M %p (UTC)</timestamp>")

    [call] = calls(read(write(tmp_path / "s.jsonl", [prompt, plan])))
    assert call.started_at > just_now()
