"""Reads a call's arguments, under the names that the common agents give their tools and fields."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from todoboard.events.calls import Call
from todoboard.plans.fields import decoded, id_in, text_in
from todoboard.regex import regex

Family = Literal["shell", "script", "poll", "edit", "read", "ask", "delegate", "other"]

_COMMAND_FIELDS = ("command", "cmd", "commandLine", "CommandLine", "commands")
_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "target_file", "relative_path", "filename", "file")
_PROCESS_FIELDS = ("session_id", "bash_id", "shell_id", "task_id", "cell_id", "shellId")
_PATCHED_FILE = regex(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_TASK_OUTPUT = regex(r"/tasks/(\w++)\.output$")
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_BY_NAME: dict[Family, str] = {
    "poll": "write_stdin|bash_output|task_output|wait|get_terminal_output|command_status|read_(bash|powershell)",
    "ask": "ask_user(_question)?|request_user_input|ask_(followup_)?question|question|exit_plan_mode",
    "delegate": "task|agent|new_task|.*(spawn|wait|sub)_?agent|send_(message|input)|ask_.*|delegate.*",
    "script": "exec|(run|execute)_(code|python)|python|js_repl|code_interpreter",
    "edit": "create|delete",
    "read": "rg|report_intent|task_complete",
}
_BY_WORD: dict[Family, str] = {
    "edit": "edit|multiedit|editor|write|patch|replace|(create|delete|move|rename)_(new_)?file|apply_diff",
    "read": "read|view|cat|grep|glob|ls|list|search|websearch|find|fetch|webfetch|get|lsp|think|thinking|plan_mode",
}


def family_of(call: Call) -> Family:
    """Classify a call's tool as a shell, an editor, a reader and so on."""
    name = _plain_name(call.tool)
    if "editor" in name or name.endswith("edit_tool"):  # Their `command` is `view`, `create` and so on.
        return "read" if fields_of(call).get("command") == "view" else "edit"
    if "patch" not in name and "slash" not in name and "skill" not in name and command_of(call) is not None:
        return "shell"
    return _family_by_name(name)


@lru_cache(maxsize=1024)
def _plain_name(tool: str) -> str:
    return "_".join(_WORD.findall(tool.rpartition("__")[2])).lower()


@lru_cache(maxsize=1024)
def _family_by_name(name: str) -> Family:
    for family, pattern in _BY_NAME.items():
        if re.fullmatch(pattern, name):
            return family
    return next((family for family, words in _BY_WORD.items() if re.search(rf"(^|_)({words})(_|$)", name)), "other")


def fields_of(call: Call) -> dict[str, Any]:
    """Return a call's arguments as a dictionary, which is empty if they are not an object."""
    fields = decoded(call.input)
    return fields if isinstance(fields, dict) else {}


def command_of(call: Call) -> str | None:
    """Return the shell command that a call runs, or None."""
    fields = fields_of(call)
    for name in _COMMAND_FIELDS:
        value = fields.get(name)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            return "\n".join(value) if name == "commands" else shlex.join(value)
        if isinstance(value, str):
            return value
    if not call.withheld and _is_named_like_a_shell(call.tool):
        return call.input if isinstance(call.input, str) and not fields else text_in(fields, "script", "input")
    return None


@lru_cache(maxsize=1024)
def _is_named_like_a_shell(tool: str) -> bool:
    return re.search("(?i)bash|shell|terminal|command", tool) is not None


def folder_of(call: Call) -> str:
    """Return the folder in which a call asks to run, or ""."""
    return text_in(fields_of(call), "workdir", "cwd", "dir_path", "directory") or ""


def files_of(call: Call) -> list[str]:
    """Return the file paths that a call names, in an argument or in a patch."""
    fields = fields_of(call)
    if path := text_in(fields, *_PATH_FIELDS):
        return [path]
    return [path for value in fields.values() or [call.input] if isinstance(value, str) for path in patched_in(value)]


def patched_in(text: str) -> list[str]:
    """Return the paths of the files in an `apply_patch` patch."""
    return [path.strip() for path in _PATCHED_FILE.findall(text)] if "*** Begin Patch" in text else []


def followed_task(paths: Iterable[str]) -> str | None:
    """Return the id of the background command whose output Claude Code writes to one of these files."""
    return next((found[1] for path in paths if (found := _TASK_OUTPUT.search(path[-100:]))), None)


def polled_process(call: Call) -> str | None:
    """Return the id of the background process that a call asks about."""
    return id_in(fields_of(call), *_PROCESS_FIELDS)
