from datetime import timedelta

import pytest

from tests.audit.story import Story, audited

EVENTS = {
    "prompt": ("message", {"role": "user", "text": "Go"}),
    "reply": ("message", {"role": "assistant", "text": "Done"}),
    "call": ("tool_call", {"call_id": "c", "tool": "Bash", "input": {"command": "make"}}),
    "ask": ("tool_call", {"call_id": "c", "tool": "AskUserQuestion", "input": {}}),
    "result": ("tool_result", {"call_id": "c", "output": "ok"}),
    "waiting": ("state", {"state": "waiting"}),
    "idle": ("state", {"state": "idle"}),
    "ended": ("state", {"state": "ended"}),
    "title": ("session", {"title": "Named later"}),
}


@pytest.mark.parametrize(
    ("minutes_and_events", "worked"),
    [
        ("0 prompt 1 call 9 result 10 reply", 10),
        ("0 prompt 1 reply 3 prompt 4 reply", 2),
        ("0 prompt 1 reply 1 idle 1440 ended 1441 title", 1),
        ("0 prompt 1 call 1 waiting 6 result 7 reply", 2),
        ("0 prompt 1 ask 6 result 7 reply", 2),
        ("0 prompt 1 call 600 result 601 reply", 2),
        ("0 title", 0),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_waits_and_idle_gaps_are_left_out(minutes_and_events, worked, direction):
    story, words = Story(), minutes_and_events.split()
    for minute, name in zip(words[::2], words[1::2], strict=True):
        kind, fields = EVENTS[name]
        story.add(
            kind, **fields, at=f"2026-01-0{1 + int(minute) // 1440}T{int(minute) // 60 % 24:02}:{int(minute) % 60:02}Z"
        )
    assert audited(story.events[::direction]).working_time == timedelta(minutes=worked)
