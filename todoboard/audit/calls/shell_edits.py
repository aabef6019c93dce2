"""Finds the files that a shell command changes.

A formatter does not count, since it leaves what the code does as it was. Nor does switching branches or pulling,
which is no work of the agent's.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from todoboard.audit.calls import arguments, generators, inline_programs, paths
from todoboard.audit.checks.commands import Purpose
from todoboard.audit.checks.programs import git_arguments, operands, unwrapped
from todoboard.audit.checks.tables import program_name
from todoboard.audit.shell.script import Command
from todoboard.regex import regex

# These print text that the agent wrote or reworked. What others print is a report, unless it is named as source.
_AUTHORS = frozenset({"cat", "echo", "printf", ":", "sed", "awk", "perl", "jq", "yq", "envsubst"})
_ONLY_PRINT = frozenset({"cd", "cat", "echo", "grep", "head", "ls", "rg", "tail", "wc"})
_INTERPRETERS = frozenset({"python", "py", "node", "bun", "deno", "tsx", "ruby", "php"})
_IN_PLACE = regex(r"-[a-z0]*i|--in-?place")
_SCRIPT_OPTION = regex(r"-[a-z0]*e|-f|--expression")
_FIXING_OPTIONS = frozenset({"--fix", "--fix-only", "--unsafe-fixes", "--autocorrect", "--auto-correct", "--apply"})
_FIXED_NOTHING = regex(r"^All checks passed!|No fixes applied|\(0 fixed|no offenses detected", re.MULTILINE)
_FIXED_SOME = regex(r"\([1-9]\d* fixed|Fixed [1-9]")
_UNCHANGED = regex(r"Already up.to.date|is up to date\.|^Fast-forward$|Updated 0 paths", re.MULTILINE)
_DIFF_TARGET = regex(r"^\+\+\+ (?:b/)?+(\S++)", re.MULTILINE)
_TARGET_OPTIONS = frozenset({"-o", "-O", "--output", "-Path", "-FilePath", "Set-Content", "Add-Content", "Out-File"})
_TRIAL_OPTIONS = frozenset({"--check", "--dry-run", "--stat", "--numstat", "--cached", "--abort", "--help", "--quit"})


class Change(NamedTuple):
    """A change to one file, or with no `path`, to files that the command does not name."""

    path: str
    is_code: bool
    removes: bool = False
    merges: bool = False
    only_if_source: bool = False
    """What is copied or removed is often a build's output, so it counts only where source is kept."""


_UNNAMED = Change("", is_code=True)


def lasting_changes(
    judged: Sequence[tuple[Command, Purpose]], output: str, working_folder: str, start: str
) -> list[list[Change]]:
    """Return the changes that each of a script's commands made, or may have made.

    A file that the script writes and then removes is scratch, and so is a folder that it makes in `/tmp`.
    `start` is the folder in which the script starts, if that is not the working folder.
    """
    uses_mktemp = any(command.words[0] == "mktemp" for command, _ in judged)
    changes = [
        list(_in_the_project(_changes_by(command, purpose, output), command.folder, working_folder, uses_mktemp))
        for command, purpose in judged
    ]
    written: set[str] = set()
    removed: set[str] = set()
    for change in (change for of_command in changes for change in of_command if change.path):
        if not change.removes:
            written.add(change.path)
            removed.discard(change.path)
        elif change.path in written:
            removed.add(change.path)
    made = (
        posixpath.join(command.folder, name).rstrip("/")
        for command, _ in judged
        if command.words[0] == "mkdir"
        for name in operands(command.words[1:])
    )
    scratch = tuple(f"{folder}/" for folder in made if posixpath.dirname(folder) == "/tmp")

    def lasts(change: Change) -> bool:
        starts_in_scratch = start and paths.is_scratch(posixpath.join(start, change.path or "*"), working_folder)
        return not (change.path in removed or change.path.startswith(scratch) or starts_in_scratch)

    return [list(filter(lasts, of_command)) for of_command in changes]


def _changes_by(command: Command, purpose: Purpose, output: str) -> list[Change]:
    if command.ran is False or (purpose.reads_only and not command.writes and command.words[0] in _ONLY_PRINT):
        return []
    words = unwrapped(command.words)
    program = program_name(words[0])
    changes = list(_redirections(command, program, output))
    # A linter that fixes some faults still fails for the rest, and a program may fail after it has written.
    if command.succeeded is not False and generators.writes_code(words, output):
        changes.append(_UNNAMED)
    elif purpose.kinds or _fixes(words):
        changes += _by_fixer(words, purpose, output)
    elif command.succeeded is not False and (reader := _READERS.get(program)):
        changes += reader(words, command.fed, output)
    elif command.succeeded is not False and not purpose.reads_only:
        changes += _by_inline_program(words, command.fed)
    return changes


def _in_the_project(changes: Sequence[Change], folder: str, working_folder: str, uses_mktemp: bool) -> Iterator[Change]:
    """The changes that are not to scratch files, by their whole paths. One with a variable or a wildcard has none."""
    for change in changes:
        if change.only_if_source and not paths.holds_source(change.path, working_folder):
            continue
        path = change.path or "*"
        whole = posixpath.normpath(path if path.startswith("~") else posixpath.join(folder, path))
        in_made_folder = uses_mktemp and whole.startswith("$")
        if not (in_made_folder or any(paths.is_scratch(each, working_folder) for each in (path, whole))):
            yield change._replace(path="" if any(mark in whole for mark in "$*?{") else whole)


def _redirections(command: Command, program: str, output: str) -> Iterator[Change]:
    for path in command.writes:
        was_refused = f"{path}: " in output or f"directory: {path}" in output or f"denied: {path}" in output
        if was_refused or paths.is_generated(path) or ("$" in path and not paths.is_source(path)):
            continue
        if program in _AUTHORS or paths.is_source(path):
            yield Change(path, paths.is_code(path))


def _written(files: Sequence[str]) -> list[Change]:
    return [Change(path, paths.is_code(path)) for path in files if not paths.is_generated(path)]


def _fixes(words: Sequence[str]) -> bool:
    name = " ".join(words[:2])
    return name in {"cargo fix", "go fix", "dart fix"} or words[0] in {
        "pyupgrade",
        "autoflake",
        "jscodeshift",
        "phpcbf",
    }


def _by_fixer(words: Sequence[str], purpose: Purpose, output: str) -> list[Change]:
    if purpose.kinds == {"format"} or not _TRIAL_OPTIONS.isdisjoint(words) or "--diff" in words:
        return []
    is_linter = "lint" in purpose.kinds
    fixes = (
        _fixes(words)
        or not _FIXING_OPTIONS.isdisjoint(words)
        or (is_linter and ("--write" in words or any(word.endswith((":fix", "-fix")) for word in words[1:])))
        or ("rubocop" in words and not {"-a", "-A"}.isdisjoint(words))
    )
    return [_UNNAMED] if fixes and (_FIXED_SOME.search(output) or not _FIXED_NOTHING.search(output)) else []


def _by_inline_program(words: Sequence[str], fed: str) -> list[Change]:
    if _INTERPRETERS.isdisjoint(map(program_name, words[:6])):
        return []
    program = next((text for option, text in pairwise(words) if option in {"-c", "-e", "--eval", "eval", "-r"}), fed)
    targets = inline_programs.written_by(program)
    changes = _written([path for path in targets if path])
    if None in targets:
        named = inline_programs.files_named_in(program)
        changes += [_UNNAMED] if not named or any(map(paths.is_code, named)) else []
    return changes


def _by_stream_editor(words: Sequence[str], fed: str, output: str) -> list[Change]:
    """`sed -i`, `perl -pi -e` and their like."""
    if not any(map(_IN_PLACE.match, words[1:])):
        return _by_inline_program(words, fed)
    scripts = {at + 1 for at, word in enumerate(words) if _SCRIPT_OPTION.fullmatch(word)}
    rest = [word for at, word in enumerate(words) if at and at not in scripts]
    files = [word for word in operands(rest) if word not in {"inplace", ".bak"}][0 if scripts else 1 :]
    if words[0].endswith("awk") and "inplace" not in words:
        return []
    if f"{words[0]}: " in output and len(files) < 2:
        return []
    return _written(files) if files else [_UNNAMED]


def _by_tee(words: Sequence[str], fed: str, output: str) -> list[Change]:
    return _written([path for path in operands(words[1:]) if fed or paths.holds_source(path)])


def _by_named_target(words: Sequence[str], fed: str, output: str) -> list[Change]:
    """`curl -o FILE`, `Set-Content -Path FILE` and their like."""
    named = [path for option, path in pairwise(words) if option in _TARGET_OPTIONS]
    return _written([path for path in named if paths.is_source(path) and "://" not in path])


def _by_removal(words: Sequence[str], fed: str, output: str) -> list[Change]:
    return [Change(path, is_code=True, removes=True, only_if_source=True) for path in operands(words[1:])]


def _by_copy(words: Sequence[str], fed: str, output: str) -> list[Change]:
    *sources, target = operands(words[1:]) or [""]
    is_folder = target.endswith(("/", ".")) or len(sources) > 1
    targets = [posixpath.join(target, posixpath.basename(path)) for path in sources] if is_folder else [target]
    copied = [Change(path, is_code=True, only_if_source=True) for path in targets]
    return [*_by_removal(["mv", *sources], fed, output), *copied] if words[0] == "mv" else copied


def _by_patch(words: Sequence[str], fed: str, output: str) -> list[Change]:
    if not _TRIAL_OPTIONS.isdisjoint(words) or "verification failed" in output:
        return []
    text = "\n".join([*words, fed])
    files = arguments.patched_in(text) or _DIFF_TARGET.findall(text) or re.findall(r"(?m)^patching file (\S+)", output)
    return _written(files) if files else [_UNNAMED]


def _by_git(words: Sequence[str], fed: str, output: str) -> list[Change]:
    verb, *rest = git_arguments(words) or [""]
    if verb in {"apply", "am"}:
        return _by_patch(rest, fed, output)
    if verb in {"rm", "mv"} and "--cached" not in rest:
        return (_by_removal if verb == "rm" else _by_copy)([verb, *rest], fed, output)
    if files := restored_by(verb, rest):
        return [Change(path if "." in posixpath.basename(path)[1:] else "", paths.is_code(path)) for path in files]
    rewrites = verb in {"merge", "rebase", "revert", "cherry-pick"} or (verb == "reset" and "--hard" in rest)
    if not rewrites or not _TRIAL_OPTIONS.isdisjoint(rest) or _UNCHANGED.search(output):
        return []
    return [_UNNAMED._replace(merges=verb in {"merge", "rebase"})]


def restored_by(verb: str, rest: Sequence[str]) -> list[str]:
    """Return the paths whose contents `git checkout` or `git restore` overwrites."""
    if verb == "restore":
        only_unstages = not {"--staged", "-S"}.isdisjoint(rest) and {"--worktree", "-W"}.isdisjoint(rest)
        return (
            []
            if only_unstages
            else operands([word for before, word in pairwise(["", *rest]) if before not in {"-s", "--source"}])
        )
    if verb != "checkout" or not {"-b", "-B"}.isdisjoint(rest):
        return []
    if "--" in rest:
        return list(rest[rest.index("--") + 1 :])
    return [word for word in operands(rest) if word == "." or word.endswith("/") or paths.is_source(word)]


def _by_find(words: Sequence[str], fed: str, output: str) -> list[Change]:
    start = next((at + 1 for at, word in enumerate(words[:-1]) if word in {"-exec", "-execdir"}), None)
    names = [name for option, name in pairwise(words) if option in {"-name", "-iname"}]
    if "-delete" in words or (start and words[start] == "rm"):
        is_generated = any(map(paths.is_generated, words[1:2]))
        return [_UNNAMED] if any(map(paths.is_source, names)) and not is_generated else []
    if start is None or words[start] not in {"sed", "gsed", "perl"}:
        return []
    edits = any(map(_IN_PLACE.match, words[start:]))
    return [_UNNAMED] if edits and (not names or any(map(paths.is_code, names))) else []


_READERS: dict[str, Callable[[Sequence[str], str, str], list[Change]]] = {
    **dict.fromkeys(("sed", "gsed", "perl", "ruby", "awk", "gawk", "yq"), _by_stream_editor),
    "sd": lambda words, fed, output: _written(operands(words[1:])[2:]),
    "tee": _by_tee,
    **dict.fromkeys(("curl", "wget", "Set-Content", "Add-Content", "Out-File"), _by_named_target),
    **dict.fromkeys(("rm", "unlink", "Remove-Item"), _by_removal),
    **dict.fromkeys(("cp", "mv", "rsync"), _by_copy),
    **dict.fromkeys(("patch", "apply_patch"), _by_patch),
    "git": _by_git,
    "find": _by_find,
}
