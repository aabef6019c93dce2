import pytest

from tests.sources.reading import FIXTURES, calls, read, said, write
from tests.sources.replaying import records_of, waits_in
from tests.waits.agents import hook_events
from todoboard.sources.qwen_code.results import result_fields

FOLDER = FIXTURES / "qwen-code"


def line(kind, *parts, **fields):
    return {"sessionId": "s", "uuid": kind, "type": kind, "message": {"parts": list(parts)}, **fields}


def test_a_wait_ends_with_the_answer_and_not_with_the_call():
    payloads = records_of(FOLDER / "hooks-wait.jsonl")
    permission, question = ("permission", "touch CHANGELOG.md"), ("question", "Which unit next? (Days / Weeks)")

    assert waits_in("qwen-code", payloads) == [None, permission, None, question, None]
    assert payloads[4]["hook_event_name"] == "PreToolUse"
    assert waits_in("qwen-code", payloads[:5]) == [None, permission, None]


def test_the_prompt_event_after_each_round_is_no_prompt():
    assert [role for role, _ in said(hook_events("qwen-code", *records_of(FOLDER / "hooks.jsonl")))] == [
        "user",
        "assistant",
    ]


def test_a_wrapped_call_has_the_name_that_hooks_give_it(tmp_path):
    request = {"id": "c", "name": "tool_call", "args": {"name": "web_fetch", "arguments": {"url": "u"}}}

    [call] = calls(read(write(tmp_path / "s.jsonl", [line("assistant", {"functionCall": request})])))
    assert (call.tool, call.input) == ("web_fetch", {"url": "u"})


def test_a_background_tasks_notice_is_no_prompt(tmp_path):
    notice = line("user", {"text": "Done"}, provenance="system", subtype="notification")

    assert said(read(write(tmp_path / "s.jsonl", [notice]))) == [("system", "Done")]


@pytest.mark.parametrize("output", ["ok", "a\nError: b\nExit Code: 0\nc"])
def test_a_commands_output_cannot_pass_for_its_exit_code(output):
    told = f"Command: make\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: 2\nSignal: (none)"

    assert result_fields("run_shell_command", told, None) == {"output": output, "exit_code": 2, "data": None}


@pytest.mark.parametrize(
    ("parts", "fields"),
    [
        (["Go on", "<qwen:user-prompt-submit-context>\nBe brief.\n</qwen:user-prompt-submit-context>"], {}),
        (["[Sent during a call]: Go on"], {"systemPayload": {"displayText": "Go on"}}),
    ],
)
def test_a_prompt_is_what_the_person_typed(tmp_path, parts, fields):
    prompt = line("user", *({"text": part} for part in parts), **fields)

    assert said(read(write(tmp_path / "s.jsonl", [prompt]))) == [("user", "Go on")]
