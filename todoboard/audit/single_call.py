"""What one call shows by itself: the family of its tool, and the check whose result is in its output."""

from dataclasses import replace
from typing import Literal

from todoboard.audit.calls import arguments
from todoboard.audit.calls.facts import Facts
from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord
from todoboard.events.calls import Call
from todoboard.regex import regex

ToolFamily = Literal["shell", "script", "edit", "read", "plan", "ask", "delegate", "other"]

# For a call whose command was withheld or erased.
_SHELL_NAME = regex(r"(?i)(?:run_|local_)?(?:bash|(?:power)?shell|terminal)(?:_command|_cmd)?|exec(?:ute)?_command")


def tool_family(call: Call, facts: Facts) -> ToolFamily:
    """Classify a call, whatever its agent names the tool. A poll belongs with the command that it reports on."""
    if facts.role == "plan":
        return "plan"
    family = arguments.family_of(call)
    if family == "poll" or (family == "other" and _SHELL_NAME.fullmatch(call.tool)):
        return "shell"
    return family


def run_shown_by(record: CallRecord) -> Run | None:
    """The check whose result a call shows; of several, one that failed. No other call is read."""
    facts = record.facts
    if facts.polls or record.tool == "exec":
        # Its output is that of commands which other calls started, so it is read as an unknown program's.
        record = replace(record, facts=facts.model_copy(update={"opaque": True}))
    runs = [run for run in runs_in([record]) if run.result != "unknown"] if facts.checks or facts.signals else []
    return next((run for run in runs if run.result == "failed"), runs[-1] if runs else None)
