"""What Claude Code writes that is no new work."""

import pytest

from tests.sources.reading import ClaudeLines, calls, read, said, tokens, write
from todoboard.sources.base.notes import REWOUND

PAID = {"stop_reason": "end_turn", "usage": {"input_tokens": 100}}


@pytest.mark.parametrize("compacted", [False, True])
def test_a_side_question_adds_only_its_own_calls_and_tokens(tmp_path, compacted):
    s = ClaudeLines()
    earlier = [s.user(f"Step {number}") for number in range(150 * compacted)]
    start = s.user("Summary", isCompactSummary=True) if compacted else s.user("Why is it slow?")
    parent = [start, s.call("t1", "Read", {}), s.result("t1", "ok"), s.reply("The query.", PAID)]
    own = [s.user("What is an ORM?"), s.call("t2", "Grep", {}), s.result("t2", "ok"), s.reply("A mapper.", PAID)]
    aside = [line | {"isSidechain": True, "agentId": "aside"} for line in parent + own]
    write(tmp_path / "s1/subagents/agent-aside.jsonl", aside)
    events = read(write(tmp_path / "s1.jsonl", earlier + parent))
    assert ([call.tool for call in calls(events, "aside")], tokens(events, "input")) == (["Grep"], 200)
    assert said(events, "aside") == [("user", "What is an ORM?"), ("assistant", "A mapper.")]


def test_a_warm_up_gives_no_events(tmp_path):
    s, side = ClaudeLines(), {"isSidechain": True, "agentId": "a1"}
    assert read(write(tmp_path / "agent-a1.jsonl", [s.user("Warmup", **side), s.reply("Ready.", PAID, **side)])) == []


def test_a_second_prompt_after_the_same_line_is_a_rewind(tmp_path):
    s = ClaudeLines()
    records = [s.user("A", parentUuid=None), s.reply("a"), s.user("B", parentUuid="u2"), s.reply("b")]
    events = read(write(tmp_path / "s1.jsonl", [*records, s.user("C", parentUuid="u2"), s.user("D", parentUuid="u5")]))
    assert [text for _, text in said(events)] == ["A", "a", "B", "b", REWOUND, "C", "D"]
