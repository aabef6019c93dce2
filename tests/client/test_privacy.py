import json
from pathlib import Path

import pytest

from todoboard.client.privacy import Privacy
from todoboard.events.types import parse_event
from todoboard.sources.files.discovery import find_files, read_file

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_only_folders_at_or_below_a_chosen_one_are_allowed(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/link").symlink_to(tmp_path / "diary")
    privacy = Privacy([str(tmp_path / "work")])

    allowed = [
        name
        for name in ("work", "work/a", "workshop", "work/../diary", "work/link")
        if privacy.allows(f"{tmp_path}/{name}")
    ]

    assert allowed == ["work", "work/a"]
    assert not privacy.allows(None)


def test_without_content_nothing_but_the_plan_is_left():
    events = [
        {"type": "session", "title": "hidden", "cwd": "/hidden/web"},
        {"type": "message", "role": "user", "text": "hidden", "usage": {"input": 5}},
        {"type": "tool_call", "call_id": "1", "tool": "Bash", "input": "hidden", "new_field": "hidden"},
        {"type": "tool_result", "call_id": "1", "output": "hidden", "data": ["hidden"], "exit_code": 2},
        {"type": "tool_call", "call_id": "2", "tool": "TaskCreate", "input": {"subject": "Read"}},
        {"type": "tool_result", "call_id": "2", "output": "Task #1 created"},
        {"type": "state", "state": "waiting", "kind": "permission", "reason": "hidden"},
        {"type": "marker", "kind": "compaction", "text": "hidden"},
    ]

    kept = list(Privacy(content=False).filter({"session": "s", **event} for event in events))

    assert "hidden" not in json.dumps(kept)
    session, message, call, result, plan, plan_result, *_ = map(parse_event, kept)
    assert (session.repository, message.usage.input, call.tool, result.exit_code) == ("web", 5, "Bash", 2)
    assert [event.withheld for event in (message, call, result, plan, plan_result)] == [True] * 3 + [False] * 2
    assert (call.has_result, plan.input, plan_result.output) == (False, {"subject": "Read"}, "Task #1 created")


@pytest.mark.parametrize("tool", ["mcp__todoboard__todo_write", "todoboard_todo_write", "mcp_todoboard_todo_write"])
def test_a_todo_tool_is_known_under_each_clients_mcp_prefix(tool):
    call = {"session": "s", "type": "tool_call", "call_id": "1", "tool": tool, "input": {"todos": []}}

    assert list(Privacy(content=False).filter([call])) == [call]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "opencode", "lovia", "ai-sdk"])
def test_every_agents_plan_is_the_same_without_content(project, agent):
    events = [event for path in find_files([FIXTURES / agent]) for event in read_file(path, print)]
    name = events[0]["session"]
    events = [event for event in events if event["session"] == name]

    project.send(*events, *Privacy(content=False).filter({**event, "session": f"bare-{name}"} for event in events))

    whole, bare = (project.session(session)["steps"] for session in (name, f"bare-{name}"))
    assert [(s["content"], s["status"]) for s in bare] == [(s["content"], s["status"]) for s in whole] != []
