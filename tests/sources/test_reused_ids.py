"""Local models send the same call id every turn."""

import json
from dataclasses import replace

import pytest

from tests.sources.codex.test_transcript import PLAN, call, output, printed, script
from tests.sources.gemini_cli.test_transcript import HEADER
from tests.sources.otlp.test_mapping import SPAN, events_of
from tests.sources.reading import ClaudeLines, calls, read, write
from todoboard.sources.files.transcript import read_chunks

RUNS = [("pytest", "1 failed"), ("pytest", "2 passed"), ("ls", "app.py")]


def claude():
    say = ClaudeLines()
    for command, text in RUNS:
        yield say.call("call_0", "Bash", {"command": command})
        yield say.result("call_0", text)


def rollout(*payloads):
    for second, (kind, payload) in enumerate([("session_meta", {"id": "s1"}), *payloads]):
        yield {"timestamp": f"2025-01-01T00:00:{second:02}Z", "type": kind, "payload": payload}


def codex():
    pairs = [(call("call_0", "shell", command=command), output("call_0", text)) for command, text in RUNS]
    return rollout(*(payload for pair in pairs for payload in pair))


def gemini():
    yield HEADER
    for number, (command, text) in enumerate(RUNS):
        asked = {"id": "call_0", "name": "run_shell_command", "args": {"command": command}}
        answer = {"status": "success", "result": [{"functionResponse": {"response": {"output": text}}}]}
        for told in (asked, asked | answer):
            yield {"id": f"m{number}", "type": "gemini", "content": "", "toolCalls": [told]}


def runs(events):
    return [(call.input["command"], call.output) for call in calls(events)]


@pytest.mark.parametrize("records", [claude, codex, gemini])
def test_each_call_is_kept_and_the_first_keeps_the_agents_id(tmp_path, records):
    events = read(write(tmp_path / "s.jsonl", records()))
    assert runs(events) == RUNS
    assert calls(events)[0].call_id == "call_0"


@pytest.mark.parametrize("records", [claude, codex, gemini])
def test_lines_that_come_again_after_a_pause_in_reading_count_once(tmp_path, records):
    written, events, position = [], [], None
    for record in [*(record for record in records() for _ in range(2)), *records()]:
        written.append(record)
        for chunk in read_chunks(write(tmp_path / "s.jsonl", written), position, pytest.fail):
            events, position = events + chunk.events, chunk.position
    first_copies = {}
    for event in events:
        first_copies.setdefault(event["id"], event)
    assert runs(first_copies.values()) == RUNS


def test_calls_of_one_reply_are_answered_in_order(tmp_path):
    say = ClaudeLines()
    asked = [say.call("call_0", "Bash", {"command": command}, message={"id": "m"}) for command, _ in RUNS[1:]]
    answered = [say.result("call_0", text) for _, text in RUNS[1:]]
    assert runs(read(write(tmp_path / "s.jsonl", asked + answered))) == RUNS[1:]


def test_scripts_that_share_an_id_keep_their_own_calls(tmp_path):
    payloads = [script("call_0", PLAN), printed("call_0", "{}")] * 2
    assert [call.tool for call in calls(read(write(tmp_path / "s.jsonl", rollout(*payloads))))] == ["update_plan"] * 2


def spans():
    history = []
    for number, (command, text) in enumerate([*RUNS, (None, None)]):
        start, arguments = SPAN.start + number * 10**10, {"command": command}
        asked = [{"type": "tool_call", "id": "call_0", "name": "sh", "arguments": arguments}] if command else []
        reply = {"role": "assistant", "parts": asked}
        model = {"gen_ai.input.messages": json.dumps(history), "gen_ai.output.messages": json.dumps([reply])}
        model["gen_ai.operation.name"] = "chat"
        yield replace(SPAN, span_id=f"m{number}", start=start, end=start + 10**9, attributes=model)
        tool = {"name": "sh", "call.id": "call_0", "call.arguments": json.dumps(arguments), "call.result": text}
        if command:
            attributes = {f"gen_ai.tool.{name}": value for name, value in tool.items()}
            times = {"start": start + 2 * 10**9, "end": start + 3 * 10**9}
            yield replace(SPAN, span_id=f"t{number}", attributes=attributes, failed=command == "ls", **times)
        history += [reply, {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call_0", "result": text}]}]


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_spans_are_told_apart_however_they_are_batched_ordered_or_resent(size):
    every = list(spans())
    batches = [every[start : start + size] for start in range(0, len(every), size)]
    for events in (events_of(*batches), events_of(*reversed(batches), *batches)):
        assert runs(events) == RUNS
        assert (calls(events)[0].call_id, calls(events)[0].failed) == ("call_0", False)
