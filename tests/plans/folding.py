"""Plays todo calls into a plan."""

from datetime import UTC, datetime, timedelta

from todoboard.events.calls import Call
from todoboard.plans.fold import apply_call
from todoboard.plans.plan import Plan

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
_STATUSES = {" ": "pending", ">": "in_progress", "x": "completed", "-": "cancelled", "!": "blocked"}
_MARKS = {status: mark for mark, status in _STATUSES.items()}


def todos(*lines):
    """`"x Ship it"` is a completed todo, `"> Ship it"` an active one, and `"Ship it"` a pending one."""
    marked = (line if line[1] == " " and line[0] in _STATUSES else f"  {line}" for line in lines)
    return [{"content": line[2:], "status": _STATUSES[line[0]]} for line in marked]


class Agent:
    def __init__(self):
        self.plan = Plan()
        self.now = START

    def call(self, tool, arguments, output="", *, seconds=10, **result):
        self.now += timedelta(seconds=seconds)
        times = {"started_at": self.now, "finished_at": self.now}
        outcome = apply_call(self.plan, Call(call_id="c", tool=tool, input=arguments, output=output, **times | result))
        self.plan = outcome.plan
        return outcome

    def write(self, *lines):
        return self.call("todo_write", {"todos": todos(*lines)})

    @property
    def list(self):
        return [f"{_MARKS[step.status]} {step.content}".lstrip() for step in self.plan.todos]

    def step(self, content):
        return next(step for step in self.plan.steps if step.content == content)


def kinds(outcome):
    return [change.kind for change in outcome.changes]
