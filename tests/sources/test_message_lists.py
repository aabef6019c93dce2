import json

import pytest

from tests.sources.reading import calls, read, said, write
from todoboard.sources.files.discovery import read_file
from todoboard.sources.files.problems import UnknownFormatError

PROMPT = {"role": "user", "content": "Go"}
TEXT = {"type": "text", "text": "Looking."}
INPUT = {"path": "a"}
SHAPES = {
    "OpenAI chat": [
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [{"id": "c", "type": "function", "function": {"name": "read", "arguments": '{"path":"a"}'}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "found"},
    ],
    "OpenAI functions": [
        {"role": "assistant", "content": "Looking.", "function_call": {"name": "read", "arguments": '{"path":"a"}'}},
        {"role": "function", "name": "read", "content": "found"},
    ],
    "OpenAI responses": [
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "read", "arguments": '{"path":"a"}'},
        {"type": "function_call_output", "call_id": "c", "output": "found"},
    ],
    "Anthropic": [
        {"role": "assistant", "content": [TEXT, {"type": "tool_use", "id": "c", "name": "read", "input": INPUT}]},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "<reminder>Update your todos.</reminder>"},
                {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "found"}]},
            ],
        },
    ],
    "AI SDK": [
        {
            "role": "assistant",
            "content": [TEXT, {"type": "tool-call", "toolCallId": "c", "toolName": "read", "input": INPUT}],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "found"}}],
        },
    ],
    "AI SDK interface": [
        {
            "role": "assistant",
            "parts": [
                TEXT,
                {
                    "type": "tool-read",
                    "toolCallId": "c",
                    "state": "output-available",
                    "input": INPUT,
                    "output": "found",
                },
            ],
        },
    ],
}
LAYOUTS = {"array": lambda all_: [all_], "object": lambda all_: [{"messages": all_}], "lines": lambda all_: all_}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_shape_gives_the_same_conversation_even_when_ids_repeat(tmp_path, shape, layout):
    events = read(write(tmp_path / "chat.json", LAYOUTS[layout]([PROMPT, *SHAPES[shape]] * 2)))
    assert said(events) == [("user", "Go"), ("assistant", "Looking.")] * 2
    assert [(call.tool, call.input, call.output) for call in calls(events)] == [("read", INPUT, "found")] * 2


def test_messages_may_carry_times(tmp_path):
    message = {"timestamp": "2025-01-01T00:00:00Z", **PROMPT}
    assert read(write(tmp_path / "chat.json", [[message]]))[0]["at"] == "2025-01-01T00:00:00+00:00"


def test_an_agents_event_stream_is_not_mistaken_for_a_list(tmp_path):
    stream = [{"type": "init", "session_id": "s"}, {"type": "message", "timestamp": "2025-01-01T00:00:00Z", **PROMPT}]
    with pytest.raises(UnknownFormatError):
        read(write(tmp_path / "stream.jsonl", stream))


def test_a_session_keeps_its_name_as_it_grows_but_not_when_the_file_starts_anew(tmp_path):
    def name(*messages):
        return read(write(tmp_path / "chat.json", [[PROMPT, *messages]]))[0]["session"]

    assert name(*SHAPES["Anthropic"]) == name(*SHAPES["Anthropic"], PROMPT) != name(*SHAPES["OpenAI chat"])


def test_each_line_may_hold_a_conversation_of_its_own(tmp_path):
    events = read(write(tmp_path / "all.jsonl", [{"messages": [PROMPT, *shape]} for shape in SHAPES.values()]))
    assert len({event["session"] for event in events}) == len(SHAPES)


def test_calls_that_a_database_kept_as_a_string_are_read_or_reported(tmp_path):
    dumped = json.dumps([{"id": "c1", "function": {"name": "ls", "arguments": "{}"}}])
    records = [{"role": "assistant", "content": "", "tool_calls": text} for text in ("", dumped, dumped[:-5])]
    problems = []
    events = list(read_file(write(tmp_path / "dump.jsonl", records), problems.append))
    assert ([call.tool for call in calls(events)], [problem.line for problem in problems]) == (["ls"], [3])


@pytest.mark.parametrize(("sent", "received"), [("prompt", "completion"), ("input", "output")])
def test_openais_cached_tokens_and_service_tier_are_kept_apart(tmp_path, sent, received):
    usage = {f"{sent}_tokens": 1000, f"{received}_tokens": 5, f"{sent}_tokens_details": {"cached_tokens": 900}}
    reply = {"role": "assistant", "content": "Hi", "service_tier": "flex", "usage": usage}

    [counted] = [event["usage"] for event in read(write(tmp_path / "m.jsonl", [reply])) if "usage" in event]

    assert counted.items() >= {"input": 100, "output": 5, "cache_read": 900, "service_tier": "flex"}.items()


def test_an_advisors_tokens_count_under_its_own_model(tmp_path):
    advice = {"type": "advisor_message", "model": "opus", "input_tokens": 70}
    reply = {
        "role": "assistant",
        "content": "Hi",
        "model": "haiku",
        "usage": {"input_tokens": 5, "iterations": [advice]},
    }

    counted = [event["usage"] for event in read(write(tmp_path / "m.jsonl", [reply])) if "usage" in event]

    assert [(each["model"], each["input"]) for each in counted] == [("haiku", 5), ("opus", 70)]
