"""Events for the tests of totals."""

from datetime import datetime, timedelta

from tests.support.events import call, labels, message, plan, state

SONNET = "claude-sonnet-4-6"
"""A thousand tokens of its output cost 1.5 cents."""


def spend(session, at, output=1000, model=SONNET, **fields):
    return message(session, "assistant", "", at=at, usage={"model": model, "output": output}, **fields)


def after(at, seconds):
    return (datetime.fromisoformat(at) + timedelta(seconds=seconds)).isoformat()


def ask(session, at, command, *, answered_after=None, ended_after=300, tool="Bash"):
    """A call that needs permission, as hooks report it. Not every agent reports the answer."""
    common = {"call_id": f"{command}@{at}", "feed": "hook"}
    return [
        call(session, tool, {"command" if tool == "Bash" else "file_path": command}, None, at=at, **common),
        state(session, "waiting", kind="permission", reason=command, at=at, **common),
        *([state(session, "working", at=after(at, answered_after), **common)] if answered_after else []),
        {"session": session, "type": "tool_result", "output": "ok", "at": after(at, ended_after), **common},
    ]


def run(session, at, command, output, exit_code=1):
    return call(session, "Bash", {"command": command}, output, exit_code=exit_code, at=at)


def ticks_failed_tests(session, at):
    return [
        plan(session, "> Run the tests", at=at),
        call(session, "Edit", {"file_path": "refund.py"}, "ok", at=after(at, 1)),
        run(
            session, after(at, 2), "pytest -q", "FAILED tests/test_refund.py::test_rounding - assert 1\n1 failed in 1s"
        ),
        plan(session, "x Run the tests", at=after(at, 3)),
    ]


def week():
    """Around 2 to 8 March 2026. The session "long" spans both ends of that week."""
    return [
        labels("long", at="2026-03-01T12:00Z", title="Long", cwd="/src/billing", source="claude-code", user="ana"),
        spend("long", "2026-03-01T12:00Z", 100_000),
        *ticks_failed_tests("long", "2026-03-01T13:00Z"),
        spend("long", "2026-03-03T12:00Z", 200_000),
        spend("long", "2026-03-04T12:00Z", 100_000, "claude-haiku-4-5", agent="scout"),
        *ask("long", "2026-03-03T13:00Z", "npm ci"),
        *ask("long", "2026-03-03T14:00Z", "cd web && npm ci --silent"),
        run("long", "2026-03-04T14:00Z", "make check-dns", "dial 10.0.0.1:53: connection refused", 2),
        spend("long", "2026-03-09T12:00Z", 400_000),
        {"session": "long", "type": "commit", "sha": "a" * 40, "at": "2026-03-09T13:00Z"},
        labels("failing", at="2026-03-05T09:00Z", title="Failing", cwd="/src/web", source="opencode", user="bo"),
        spend("failing", "2026-03-05T09:00Z", 400_000),
        *ask("failing", "2026-03-05T09:10Z", "npm ci", answered_after=60),
        *ask("failing", "2026-03-05T09:20Z", "git push", answered_after=120),
        *ticks_failed_tests("failing", "2026-03-05T10:00Z"),
        run("failing", "2026-03-05T11:00Z", "cd /src && make check-dns", "dial 10.0.0.7:53: connection refused", 2),
        labels("checked", at="2026-03-06T09:00Z", title="Checked", cwd="/src/web", source="codex"),
        spend("checked", "2026-03-06T09:00Z", 5000, "home-made"),
        call("checked", "Edit", {"file_path": "a.py"}, "ok", at="2026-03-06T09:01Z"),
        run("checked", "2026-03-06T09:02Z", "pytest", "3 passed in 1s", 0),
        {"session": "checked", "type": "commit", "sha": "b" * 40, "at": "2026-03-06T09:03Z"},
        message("bare", "user", "Bare", at="2026-03-08T23:59:59Z"),
    ]
