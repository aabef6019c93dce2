"""Tells a session event by event, and audits it in memory."""

from datetime import UTC, datetime, timedelta

from tests.support.events import todos
from todoboard.audit.calls.reducing import facts_of
from todoboard.audit.checks.tables import built_in_tables
from todoboard.audit.runs import runs_in
from todoboard.audit.timeline import CallRecord
from todoboard.check.replay import Replay
from todoboard.events.calls import Call
from todoboard.events.types import parse_event


class Story:
    def __init__(self, name="s"):
        self.name = name
        self.events = []
        self.now = datetime.now(UTC) - timedelta(minutes=5)

    def add(self, event_type, **fields):
        self.now += timedelta(seconds=0.1)
        address = {"session": self.name, "id": str(len(self.events)), "at": self.now.isoformat()}
        self.events.append({**address, "type": event_type, **fields})
        return self

    def call(self, tool, arguments, output="", *, agent=None, **result):
        call_id = f"c{len(self.events)}"
        self.add("tool_call", call_id=call_id, tool=tool, input=arguments, agent=agent)
        return self.add("tool_result", call_id=call_id, output=output, agent=agent, **result)

    def plan(self, *steps, **fields):
        return self.call("todo_write", {"todos": todos(*steps)}, **fields)

    def run(self, command, output="", exit_code=0, **fields):
        return self.call("Bash", {"command": command}, output, exit_code=exit_code, **fields)

    def edit(self, path="app.py", **fields):
        return self.call("Edit", {"file_path": path}, **fields)

    def read(self, path="app.py"):
        return self.call("Read", {"file_path": path})

    def prompt(self, text):
        return self.add("message", role="user", text=text)

    def end(self):
        return self.add("state", state="ended")

    def start(self, step="Run the tests"):
        """Edit some code, then begin a step."""
        self.current = step
        return self.plan("> Fix it", step).edit().plan("x Fix it", f"> {step}")

    def tick(self):
        return self.plan("x Fix it", f"x {self.current}")

    @property
    def document(self):
        return audit(self.events)

    @property
    def findings(self):
        return [finding.kind for finding in self.document.findings]

    @property
    def notices(self):
        return [notice.kind for notice in self.document.notices]

    @property
    def verdict(self):
        """Of the last step, with its badge."""
        step = self.document.steps[-1]
        return f"{step.verdict}: {step.badge}" if step.badge else step.verdict


def shell_call(script, output="", exit_code=0):
    now = datetime.now(UTC)
    result = {"finished_at": now, "output": output, "exit_code": exit_code}
    return Call(call_id="c", tool="Bash", input={"command": script}, started_at=now, **result)


def shell_facts(script, output="", exit_code=0):
    return facts_of(shell_call(script, output, exit_code), built_in_tables())


def runs_of(script, output="", exit_code=0):
    return runs_in([CallRecord("", "c", "Bash", "", datetime.now(UTC), shell_facts(script, output, exit_code))])


def audit(events):
    return audited(events).document()


def audited(events):
    replay = Replay(events[0]["session"], built_in_tables())
    for event in events:
        replay.add(parse_event(event))
    return replay.audited
