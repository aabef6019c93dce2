"""Short ways to write events."""

from datetime import UTC, datetime, timedelta
from itertools import count

_MARKS = {"x": "completed", ">": "in_progress", "-": "cancelled", "!": "blocked"}
_call_numbers = count(1)


def ago(**length):
    return (datetime.now(UTC) - timedelta(**length)).isoformat()


def todos(*steps):
    """From texts like "x Done", "> Active", "- Cancelled", "! Blocked" and "Pending"."""
    return [
        {"content": step[2:], "status": _MARKS[step[0]]}
        if step[0] in _MARKS and step[1] == " "
        else {"content": step, "status": "pending"}
        for step in steps
    ]


def call(session, tool, arguments, output="", **fields):
    """A finished call; with `output=None`, a running one."""
    event = {"session": session, "type": "tool_call", "call_id": f"c{next(_call_numbers)}", "tool": tool}
    return {**event, "input": arguments, "output": output, **fields}


def plan(session, *steps, **fields):
    return call(session, "todo_write", {"todos": todos(*steps)}, **fields)


def labels(session, **fields):
    return {"session": session, "type": "session", **fields}


def state(session, name, **fields):
    return {"session": session, "type": "state", "state": name, **fields}


def message(session, role, text, **fields):
    return {"session": session, "type": "message", "role": role, "text": text, **fields}
