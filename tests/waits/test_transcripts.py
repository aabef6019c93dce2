"""The waits and failed turns that a growing transcript shows."""

import json
from datetime import UTC, datetime

from tests.sources import reading
from tests.waits.agents import before, checked, hook_events, open_waits
from todoboard.sources.codex.transcript import CodexReader

TURN_ENDS = ("event_msg", {"type": "task_complete"})


def now():
    return datetime.now(UTC).isoformat()


def codex(tmp_path, *records):
    header = ("session_meta", {"id": "s"}), says("user", "Go")
    lines = [{"timestamp": now(), "type": kind, "payload": payload} for kind, payload in (*header, *records)]
    return checked(reading.read(reading.write(tmp_path / "rollout.jsonl", lines)))


def says(role, text):
    return "response_item", {"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]}


def asks_without_blocking(call_id, title):
    arguments = json.dumps({"questions": [{"title": title}]})
    call = {"type": "function_call", "name": "request_user_input_async", "call_id": call_id, "arguments": arguments}
    return ("response_item", call), (
        "response_item",
        {"type": "function_call_output", "call_id": call_id, "output": ""},
    )


def claude_reply(name, content, **fields):
    message = {"id": name, "content": content, "model": fields.pop("model", "m")}
    return {"type": "assistant", "uuid": name, "sessionId": "s", "timestamp": now(), "message": message, **fields}


def test_codexs_latest_proposed_plan_waits_until_the_next_prompt(tmp_path):
    first, second = (says("assistant", f"Here:\n<proposed_plan>\n# {name}\n</proposed_plan>") for name in "AB")
    assert open_waits(codex(tmp_path, first, second, TURN_ENDS)) == [("plan", "# B", None)]
    assert codex(tmp_path, first, TURN_ENDS, says("user", "Implement the plan.")).state == "working"


def test_codexs_non_blocking_questions_outlast_their_results_and_the_turn(tmp_path):
    questions = *asks_without_blocking("a", "One?"), *asks_without_blocking("b", "Two?")
    assert open_waits(codex(tmp_path, *questions, TURN_ENDS)) == [("question", "One?", "a"), ("question", "Two?", "b")]


def test_codexs_error_is_a_failed_turn(tmp_path):
    assert codex(tmp_path, ("event_msg", {"type": "error", "message": "Usage limit"}), TURN_ENDS).error == "Usage limit"


def test_claude_codes_api_error_is_a_failed_turn(tmp_path):
    text = [{"type": "text", "text": "API Error: 529"}]
    path = reading.write(tmp_path / "s.jsonl", [claude_reply("e", text, model="<synthetic>", isApiErrorMessage=True)])
    assert checked(reading.read(path)).error == "API Error: 529"


def test_a_question_has_one_id_whichever_feed_is_first_and_the_fuller_text(tmp_path):
    arguments = {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}
    block = {"type": "tool_use", "id": "q", "name": "AskUserQuestion", "input": arguments}
    written = reading.read(reading.write(tmp_path / "s.jsonl", [claude_reply("r", [block])]))
    hooked = hook_events("claude-code", before("q", arguments, "AskUserQuestion"))

    [merged] = checked([*written, *hooked]).waits
    assert merged.id == checked(written).waiting.id == checked(hooked).waiting.id
    assert merged.reason == "Which? (A)"


def test_a_wait_in_a_position_that_the_first_release_saved_is_still_open():
    saved = {"threads": {"s\n": {"session": "s", "wait": {"call_id": "q", "kind": "question", "reason": "Which?"}}}}
    thread = CodexReader.model_validate(saved).thread("s")
    assert [event["reason"] for event in thread.announce_waits()] == ["Which?"]
