"""Ways to write a transcript and to look at what was read from it."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from todoboard.events.calls import merge_call
from todoboard.events.types import CallEvent, parse_event
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan
from todoboard.sources.files.discovery import read_file

FIXTURES = Path(__file__).parent.parent / "fixtures"
CLAUDE = FIXTURES / "claude-code/ca77f52e-8256-4639-9159-43f344d2c865.jsonl"
CLAUDE_FORK = FIXTURES / "claude-code/5e23e10f-65d4-449d-a75e-91e7585b52f4.jsonl"
CODEX, CODEX_SCRIPTS, CODEX_SUBAGENT = sorted(FIXTURES.glob("codex/rollout-*"))
GEMINI = FIXTURES / "gemini-cli/session-2026-12-25T05-12-03cfee63.jsonl"
OPENCODE = FIXTURES / "opencode/export.json"

LONG_AGO = datetime(2025, 1, 1, tzinfo=UTC)


def read(path):
    problems = []
    events = list(read_file(path, problems.append))
    assert problems == []
    return events


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(records))
    return path


def of_type(events, kind, agent=None):
    return [event for event in events if event["type"] == kind and event.get("agent") == agent]


def said(events, agent=None):
    return [(event["role"], event["text"]) for event in of_type(events, "message", agent) if event["text"]]


def labels(events, agent=None):
    return {name: value for event in of_type(events, "session", agent) for name, value in event.items()}


def tokens(events, kind):
    return sum(event["usage"][kind] for event in events if event.get("usage"))


def calls(events, agent=None):
    """Merged as the server merges them, in the order that they started."""
    by_id = defaultdict(list)
    for number, raw in enumerate(events):
        event = parse_event({"at": (LONG_AGO + timedelta(seconds=number)).isoformat(), **raw})
        if isinstance(event, CallEvent) and event.agent == agent:
            by_id[event.call_id].append(event)
    return sorted(map(merge_call, by_id.values()), key=lambda call: call.started_at)


def final_statuses(events, agent=None):
    plan = Plan()
    for call in calls(events, agent):
        plan = apply_call(plan, call).plan
    return [step.status for step in plan.todos]


class ClaudeLines:
    """Makes the lines of a Claude Code session, a second apart."""

    def __init__(self, session="s1", start=LONG_AGO):
        self.session, self.start, self.count = session, start, 0

    def line(self, kind, **fields):
        self.count += 1
        at = (self.start + timedelta(seconds=self.count)).isoformat()
        common = {"sessionId": self.session, "uuid": f"u{self.count}", "timestamp": at, "cwd": "/home/dev/web"}
        return {"type": kind, **common, **fields}

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, block, message=None, **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"id": f"m{self.count}", "model": "opus", "content": [block], **(message or {})}
        return self.line("assistant", message=message, **fields)

    def call(self, call_id, tool, arguments, **fields):
        return self.reply({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, **fields)

    def result(self, call_id, content, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
        return self.user([block], **fields)


def just_now():
    return datetime.now(UTC) - timedelta(minutes=1)
