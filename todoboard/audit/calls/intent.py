"""Tells whether a call that has not run yet would plainly write or commit.

This is wider than the audit's idea of an edit, which is a change that may bear on a check. Here prose counts too, and
so does a formatter, a push or a deployment. What a script or an unknown program does is not seen.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from todoboard.audit.calls import arguments, inline_programs, paths
from todoboard.audit.calls.actions import actions_by, actions_of_tool
from todoboard.audit.calls.shell_edits import lasting_changes
from todoboard.audit.checks.commands import Purpose, purpose_of
from todoboard.audit.checks.programs import git_arguments, operands, unwrapped
from todoboard.audit.checks.tables import built_in_tables, program_name
from todoboard.audit.shell.script import Command
from todoboard.audit.shell.tracing import trace
from todoboard.events.calls import Call
from todoboard.plans.fold import only_plans
from todoboard.regex import regex

_CHANGE_EVERY_OPERAND = frozenset({"touch", "mkdir", "rm", "rmdir", "unlink", "mv", "tee", "shred"})
_CHANGE_LAST_OPERAND = frozenset({"cp", "ln", "install", "rsync", "truncate", "chmod", "chown"})
_GIT_WRITES = frozenset({
    "add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "pull", "push", "rebase",
    "reset", "restore", "revert", "rm", "stash", "switch",
})  # fmt: skip
_GIT_ONLY_LOOKS = frozenset({"--dry-run", "--check", "--stat", "--help", "-h"})
_ALWAYS_REFORMAT = regex(r"(?:ruff|cargo|go|make|just|run) (?:fmt|format)|black|isort|rustfmt")
_REFORMATTING_OPTIONS = frozenset({"-w", "--write", "-i", "--in-place"})
_FORMAT_CHECKS = ("--check", "--diff", "--dry-run")
# With these an agent could lift its own hold, or sign in as a reviewer.
_OWN_COMMANDS = frozenset({"release", "connect", "disconnect", "login", "user", "key"})


def would_write(call: Call, working_folder: str, plan_folder: str = "", cwd: str = "") -> bool:
    """Whether a call would change more than its agent's plan, and scratch files outside the working folder.

    `cwd` is where its shell has gone since it started in the working folder.
    """
    place = _Place(_slashed(working_folder), _slashed(plan_folder))
    if only_plans(call):
        return False
    match arguments.family_of(call):
        case "edit":
            return place.has_work_in(arguments.files_of(call) or [""])
        case "shell":
            start = posixpath.join(_slashed(cwd), _slashed(arguments.folder_of(call)))
            return _script_writes(arguments.command_of(call) or "", start, place)
        case "script":
            texts = [value for value in arguments.fields_of(call).values() or [call.input] if isinstance(value, str)]
            return place.has_work_in([path or "" for text in texts for path in inline_programs.written_by(text)])
    return bool(actions_of_tool(replace(call, finished_at=call.started_at)))


class _Place:
    def __init__(self, working_folder: str, plan_folder: str) -> None:
        self.working_folder = working_folder
        self._plan_folder = plan_folder

    def has_work_in(self, files: Sequence[str], folder: str = "") -> bool:
        """Whether any of these is neither a plan nor scratch. "" stands for a file that is not named."""
        return any(not path or self._is_work(_slashed(path), folder) for path in files)

    def _is_work(self, path: str, folder: str) -> bool:
        path = path if path.startswith(("$", "~")) or path[1:2] == ":" else posixpath.join(folder, path)
        is_whole = path.startswith(("$", "~")) or path[1:2] == ":" or path == "nul"
        whole = posixpath.normpath(path if is_whole else posixpath.join(self.working_folder, path))
        is_in_plan_folder = posixpath.dirname(whole) == self._plan_folder and whole.endswith(".md")
        if is_in_plan_folder or paths.is_plan_file(whole):
            return False
        is_inside = f"{whole}/".startswith(f"{self.working_folder}/")
        return bool(self.working_folder and is_inside) or not paths.is_scratch(whole, self.working_folder)


def _script_writes(text: str, start: str, place: _Place) -> bool:
    script = trace(text, "", lambda words: False)
    uses_mktemp = any(command.words[0] == "mktemp" for command in script.commands)
    for command in script.commands:
        purpose = purpose_of(command.words, built_in_tables())
        folder = posixpath.join(start, command.folder)
        files = [*command.writes, *_named_files(command), *_known_to_the_audit(command, purpose, folder, place)]
        files = [path for path in files if not (uses_mktemp and path.startswith("$"))]
        if place.has_work_in(files, folder) or _acts(command, purpose):
            return True
    return False


def _named_files(command: Command) -> list[str]:
    program, *rest = unwrapped(command.words)
    name, files = program_name(program), operands(rest)
    if name in _CHANGE_EVERY_OPERAND:
        return files or ([""] if "xargs" in command.words else [])
    if name == "dd":
        return [word.removeprefix("of=") for word in rest if word.startswith("of=")]
    if name == "find" and "-delete" in rest:
        return files[:1] or [""]
    return files[-1:] if name in _CHANGE_LAST_OPERAND else []


def _known_to_the_audit(command: Command, purpose: Purpose, folder: str, place: _Place) -> Iterator[str]:
    """Stream editors, patches, inline programs, fixers and generators."""
    if not _named_files(command):
        alone = replace(command, writes=(), folder="")
        yield from (change.path for change in lasting_changes([(alone, purpose)], "", place.working_folder, folder)[0])


def _acts(command: Command, purpose: Purpose) -> bool:
    """Whether a command commits, reformats, publishes or changes the hold itself."""
    words = unwrapped(command.words)
    verb, *rest = git_arguments(words) or [""]
    if verb in _GIT_WRITES:
        return _GIT_ONLY_LOOKS.isdisjoint(rest) and not (verb == "stash" and rest[:1] in (["list"], ["show"]))
    if "format" in purpose.kinds and not any(word.startswith(_FORMAT_CHECKS) for word in words):
        pairs = (" ".join(words[at : at + length]) for at in range(min(len(words), 6)) for length in (1, 2))
        return not _REFORMATTING_OPTIONS.isdisjoint(words) or any(map(_ALWAYS_REFORMAT.fullmatch, pairs))
    names = [program_name(word) for word in operands(words)]
    if "todoboard" in names and not purpose.reads_only:
        return not _OWN_COMMANDS.isdisjoint(names[names.index("todoboard") + 1 :][:1])
    return bool(actions_by([replace(command, ran=True, succeeded=True)], ""))


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
