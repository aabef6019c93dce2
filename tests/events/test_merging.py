from itertools import permutations

import pytest

from todoboard.events.calls import merge_call
from todoboard.events.summary import Summary
from todoboard.events.types import parse_event


def event(second, kind, **fields):
    return parse_event({"session": "s", "type": kind, "at": f"2026-01-01T00:00:{second:02}Z", **fields})


def summary_in_every_order(*events):
    summaries = []
    for order in permutations(events):
        summaries.append(Summary())
        for each in order:
            summaries[-1].add(each)
    assert all(summary == summaries[0] for summary in summaries)
    return summaries[0]


def test_each_feed_gives_a_call_what_the_other_lacks():
    events = [
        event(2, "tool_call", call_id="c", feed="hook", tool="Bash", input={"command": "repaired"}),
        event(5, "tool_result", call_id="c", feed="hook", data={"stdout": "x"}),
        event(1, "tool_call", call_id="c", feed="transcript", tool="Bash", input={"cmd": "raw"}),
        event(6, "tool_result", call_id="c", feed="transcript", output="x", exit_code=3),
    ]
    call, *others = map(merge_call, permutations(events))
    assert all(other == call for other in others)
    assert (call.input, call.output, call.exit_code, call.data) == ({"cmd": "raw"}, "x", 3, {"stdout": "x"})
    assert (call.started_at.second, call.finished_at.second) == (1, 5)


def test_a_call_is_finished_only_once_it_has_a_result():
    assert not merge_call([event(1, "tool_call", call_id="c", tool="t")]).finished
    assert merge_call([event(1, "tool_call", call_id="c", tool="t", output="")]).finished


def test_the_latest_label_and_the_first_prompt_win():
    summary = summary_in_every_order(
        event(1, "session", cwd="C:\\code\\web\\", branch="main"),
        event(4, "session", branch="fix"),
        event(2, "message", role="user", text="Fix\n the  login"),
        event(3, "message", role="user", text="Thanks"),
    )
    assert (summary.repository, summary.label("branch"), summary.title) == ("web", "fix", "Fix the login")


@pytest.mark.parametrize(
    ("declared", "later", "expected"),
    [
        ("idle", {"kind": "message", "role": "assistant", "text": "a trailing reply"}, "idle"),
        ("ended", {"kind": "message", "role": "user", "text": "go on"}, "working"),
    ],
)
def test_what_ends_a_declared_state(declared, later, expected):
    assert summary_in_every_order(event(1, "state", state=declared), event(2, **later)).state == expected
