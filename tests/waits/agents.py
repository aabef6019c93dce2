"""Plays an agent's hook payloads and transcripts through to the session document, with no server."""

from itertools import count

from todoboard.audit.checks.tables import built_in_tables
from todoboard.check.replay import Replay
from todoboard.events.types import parse_event
from todoboard.sources.hooks import translate
from todoboard.sources.hooks.stamps import now

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def hook_events(agent, *payloads, session="s"):
    """Events a second apart, the last of them just now."""
    clock = count(now() - len(payloads) * 10**6, 10**6)
    reports = (translate(agent, {"session_id": session, **payload}, next(clock), {}) for payload in payloads)
    return [event for report in reports for event in report.events]


def checked(events):
    replay = Replay("s", built_in_tables())
    for event in events:
        replay.add(parse_event(event))
    return replay.audited.document()


def after(agent, *payloads):
    return checked(hook_events(agent, *payloads))


def open_waits(document):
    return [(wait.kind, wait.reason, wait.call_id) for wait in document.waits]


def hook(name, **fields):
    return {"hook_event_name": name, **fields}


def prompt(text="Go"):
    return hook("UserPromptSubmit", prompt=text)


def before(call_id, command, tool="Bash", **fields):
    arguments = {"command": command} if isinstance(command, str) else command
    return hook("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call_id, **fields)


def request(started):
    """The permission request for a call, which has no id."""
    return {name: value for name, value in started.items() if name != "tool_use_id"} | hook("PermissionRequest")


def done(started):
    return started | hook("PostToolUse", tool_response={"stdout": "ok"})


def refused(started, words=""):
    said = f" To tell you how to proceed, the user said:\n{words}" if words else ""
    return hook("PostToolBatch", tool_calls=[started | {"tool_response": REFUSAL + said}])


def notification(kind):
    return hook("Notification", notification_type=kind, message="Claude needs your attention")
