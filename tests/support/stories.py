"""Sessions to read."""

from datetime import UTC, datetime, timedelta

from tests.support.events import call, labels, message, plan, state

RED_TESTS = "\x1b[31mFAILED\x1b[0m tests/test_login.py::test_next\n\x1b[1;31m3 failed\x1b[0m, 40 passed in 9.1s"
USAGE = {"model": "claude-sonnet-4-5", "input": 10_000, "output": 2_000, "cache_read": 100_000}


def timed(events, seconds=10, end=None):
    """One after another, ending about now unless `end` is given."""
    start = (end or datetime.now(UTC)) - timedelta(seconds=seconds * len(events))
    return [{**event, "at": (start + timedelta(seconds=seconds * n)).isoformat()} for n, event in enumerate(events)]


def reads(name, count, **fields):
    return [call(name, "Read", {"file_path": f"/work/web/notes/{n}.md"}, "text", **fields) for n in range(count)]


def login_fix(name):
    """It drops a step, ticks another after a failing run, and hands some work to a subagent."""
    edit = {"file_path": "/work/web/views.py", "old_string": "keep()\nhome()", "new_string": "keep()\nback()\nlog()"}
    reproduce, fix, migration, tests = (
        "Reproduce the bug",
        "Fix the redirect",
        "Write a rollback migration",
        "Run tests",
    )
    return timed(
        [
            labels(name, title="Fix login redirect", source="claude-code", cwd="/work/web"),
            message(name, "user", "People land on the **home** page."),
            plan(name, f"> {reproduce}", fix, migration, tests, call_id="planned"),
            *reads(name, 12),
            call(name, "Task", {"prompt": "Find the view"}, "It is in `views.py`.", call_id="delegated"),
            labels(name, agent="scout", title="Find the view", parent_call_id="delegated"),
            call(name, "Grep", {"pattern": "def login"}, "views.py:3", agent="scout", call_id="searched"),
            plan(name, f"x {reproduce}", f"> {fix}", migration, tests),
            message(name, "assistant", "The cause:\n```python\nreturn home()\n```", usage=USAGE, id="cause"),
            call(name, "Edit", edit, "Edited.", call_id="edited"),
            call(name, "Bash", {"command": "sed -i s/a/b/ views.py"}, exit_code=0, call_id="sed"),
            call(name, "deploy", {"target": {"region": "eu"}}, "No such region", is_error=True, call_id="refused"),
            plan(name, f"x {reproduce}", f"x {fix}", f"> {tests}", call_id="dropped"),
            call(name, "Bash", {"command": "pytest -q | tail -2"}, RED_TESTS, exit_code=0, call_id="tested"),
            plan(name, f"x {reproduce}", f"x {fix}", f"x {tests}"),
            {"session": name, "type": "marker", "kind": "compaction"},
            message(name, "assistant", "The redirect is fixed."),
            state(name, "ended"),
        ]
    )


def long_session(name, calls, calls_a_step=50, steps_a_plan=5):
    """Each prompt gets a plan, and each step its share of reads, edits, commands and remarks."""
    events = [labels(name, title=f"{calls} calls", cwd="/work/web")]
    for step in range(calls // calls_a_step):
        task, place = divmod(step, steps_a_plan)
        steps = [f"Port {_word(task * steps_a_plan + n)}" for n in range(steps_a_plan)]
        if place == 0:
            events.append(message(name, "user", f"Do task {task}."))
        events.append(plan(name, *(f"x {done}" for done in steps[:place]), f"> {steps[place]}", *steps[place + 1 :]))
        for number in range(step * calls_a_step + 1, (step + 1) * calls_a_step):
            events += _work(name, number)
        if place == steps_a_plan - 1 and (step + 1) * calls_a_step < calls:
            events += [plan(name, *(f"x {done}" for done in steps)), message(name, "assistant", f"Did task {task}.")]
    return timed(events, seconds=1)


def _work(name, number):
    path, ids = f"/work/web/src/module_{number % 400}.py", {"call_id": f"call-{number}"}
    if number % 5 == 0:
        return [
            message(name, "assistant", f"Remark **{number}**.", usage=USAGE),
            call(name, "Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, "Edited.", **ids),
        ]
    if number % 5 == 1:
        return [call(name, "Bash", {"command": f"./run {number}"}, "done", exit_code=int(number % 35 == 1), **ids)]
    return [call(name, "Read", {"file_path": path}, "text", **ids)]


def _word(number):
    """Unlike its neighbours, so that no step is taken for a rewording of another."""
    return f"{number * 2654435761 % 2**32:08x}".translate(str.maketrans("0123456789", "ghijklmnop"))
