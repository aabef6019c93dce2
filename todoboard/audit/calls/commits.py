"""Reads which commits a shell call asked git to make, and which commits its output shows."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from todoboard.audit.calls import arguments, results
from todoboard.audit.calls.commands import commands_of
from todoboard.audit.changes.commits import BRANCH_CHARS, SUBJECT_CHARS, Commit
from todoboard.audit.checks.programs import git_arguments, unwrapped
from todoboard.audit.shell.script import Command
from todoboard.events.calls import Call
from todoboard.regex import regex

_VERBS = frozenset({"commit", "merge", "cherry-pick", "revert", "am", "rebase", "pull"})
_PRINT_A_SUMMARY = frozenset({"commit", "cherry-pick", "revert"})
_MAKE_NOTHING = frozenset({"--dry-run", "--abort", "--no-commit", "--ff-only", "--help"})
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "direnv", "mise", "nice"})  # So that hooks find their tools.
_LONGEST_RUNNER = 5
_MESSAGE_OPTION = regex(r"-[aensqvS]*m(.*)|--message(?:=(.*))?", re.DOTALL)
_EXPANSION = regex(r"\$[\w({]|^`")
_TICKET = regex(r"|[A-Z][A-Z0-9]{0,20}-\d{1,9}|#\d{1,9}|\[[^\]]{1,60}\]")
_COLOUR = regex(r"\x1b\[[\d;]{0,20}m")
_SUMMARY = regex(
    r"^\[(?P<branch>detached HEAD|[^\s\]]{1,256}) (?:\([^()\n]{1,40}\) )?(?P<sha>[0-9a-f]{7,64})\] (?P<subject>.*)"
    r"(?P<statistics>(?:\n \w+: .*){0,3}\n \d+ files? changed)?",
    re.MULTILINE,
)
_LOG_LINE = regex(r"^(?:\* )?(?P<sha>[0-9a-f]{7,64}) (?:\(HEAD[^\n]{0,500}?\) )?(?P<subject>.+)", re.MULTILINE)
_NOTHING_TO_COMMIT = regex(r"^(?:nothing to commit|no(?:thing| changes) added to commit)", re.MULTILINE)
_MAX_COMMITS = 100


class GitCommand(NamedTuple):
    """A git command that can make commits."""

    verb: str
    subject: str = ""
    """Its message's subject, if the script spells that out."""
    folder: str = ""
    """Where `cd` or `-C` sent it."""
    is_amend: bool = False
    succeeded: bool | None = None


def committing_commands(call: Call) -> list[GitCommand]:
    """Return the commands of a call that can make commits, apart from those that surely made none."""
    if "git" not in (arguments.command_of(call) or "") or results.never_ran(call):
        return []
    found = list(filter(None, map(as_committing, commands_of(call))))
    commits = [command for command in found if command.verb == "commit"]
    if len(commits) == 1 and not commits[0].succeeded and _had_nothing_to_commit(call):
        found.remove(commits[0])
    # A cherry-pick or a rebase that fails may have made some commits on its way.
    return [command for command in found if not (command.verb == "commit" and command.succeeded is False)]


def as_committing(command: Command) -> GitCommand | None:
    """Return a command as a `GitCommand`, if it can make commits and may have run."""
    folder, words = git_command(command)
    if not (words and words[0] in _VERBS and _MAKE_NOTHING.isdisjoint(words) and command.ran is not False):
        return None
    subject = _subject(words[1:], command.fed) if words[0] in {"commit", "merge"} else ""
    return GitCommand(words[0], subject, folder, "--amend" in words, command.succeeded)


def git_command(command: Command) -> tuple[str, list[str]]:
    """Return where `cd` or `-C` sent git, and its words from the subcommand on. No words if this is not git."""
    folder, words = _git_arguments(command.words)
    return posixpath.join(command.folder, folder) if folder else command.folder, words


def branch_committed_to(output: str) -> str:
    """Return the branch that git's summaries of commits name, or "" unless they name just one."""
    branches = {line["branch"] for line in _SUMMARY.finditer(output)} - {"detached HEAD"}
    return branches.pop() if len(branches) == 1 else ""


def may_show_commits(call: Call) -> bool:
    """Whether `commits_shown_by` is worth asking, for this report of a call or for an earlier one."""
    if not call.finished:
        return False
    command = arguments.command_of(call)
    if command is None:
        return arguments.family_of(call) == "poll" and " changed" in call.output
    return "git" in command and any(verb in command for verb in _PRINT_A_SUMMARY)


def commits_shown_by(call: Call) -> list[Commit]:
    """Return the commits that a call made, as far as its output gives their ids."""
    if not (call.finished_at and may_show_commits(call)):
        return []
    output = _COLOUR.sub("", call.output).replace("\r\n", "\n")
    if arguments.family_of(call) == "poll":  # A slow hook makes the commit outlast the call that started it.
        found = [(line, False) for line in _SUMMARY.finditer(output) if line["statistics"]][-1:]
    else:
        commands = [command for command in committing_commands(call) if command.verb in _PRINT_A_SUMMARY]
        found = list(_summaries(commands, output)) or list(_logged(commands, output))
    return [
        Commit(
            sha=line["sha"],
            subject=line["subject"].strip()[:SUBJECT_CHARS],
            branch=line.groupdict().get("branch", "").removeprefix("detached HEAD")[:BRANCH_CHARS],
            at=call.finished_at + timedelta(microseconds=place),
            is_amend=is_amend,
            call_id=call.call_id,
        )
        for place, (line, is_amend) in enumerate(found[-_MAX_COMMITS:])
    ]


def has_subject(message: str, subject: str) -> bool:
    """Whether a commit's subject is the one that was given, apart from a ticket's name that a hook may add."""
    given = " ".join(message.split())
    before, found, after = " ".join(subject.split()).partition(given) if given else ("", "", "")
    return bool(found) and all(_TICKET.fullmatch(rest.strip(" :-()")) for rest in (before, after))


def _had_nothing_to_commit(call: Call) -> bool:
    """A `git status` after a commit prints the same words."""
    shows_status = any(_git_arguments(command.words)[1][:1] == ["status"] for command in commands_of(call))
    return not shows_status and bool(_NOTHING_TO_COMMIT.search(call.output))


def _summaries(commands: Sequence[GitCommand], output: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Git's own lines. A hook's tests may print the like before them, for commits in scratch repositories."""
    lines = list(_SUMMARY.finditer(output))[-_MAX_COMMITS:]
    unnamed = [command for command in commands if not command.subject]
    takes_any_number = any(command.verb != "commit" for command in unnamed) or any(
        command.succeeded is None for command in unnamed
    )
    for place, line in enumerate(lines):
        if named := next((each for each in commands if has_subject(each.subject, line["subject"])), None):
            yield line, named.is_amend
        elif unnamed and (takes_any_number or place >= len(lines) - len(commands)):
            yield line, all(command.is_amend for command in unnamed)


def _logged(commands: Sequence[GitCommand], output: str) -> Iterator[tuple[re.Match[str], bool]]:
    """A quiet commit that `git log --oneline` shows afterwards."""
    lines = list(_LOG_LINE.finditer(output)) if commands else []
    for command in commands:
        if command.succeeded or not _NOTHING_TO_COMMIT.search(output):
            own = (line for line in lines if command.subject and line["subject"].strip() == command.subject)
            if line := next(own, None):
                yield line, command.is_amend


def _git_arguments(words: Sequence[str]) -> tuple[str, list[str]]:
    """The folder that `-C` names, and the words from the subcommand on. No words if this is not git."""
    if "git" in words[:_LONGEST_RUNNER] and words[0] in _RUNNERS:
        words = words[words.index("git") :]
    own = git_arguments(unwrapped(words))
    options = words[: len(words) - len(own)] if own else ()
    return posixpath.join("", *(value for option, value in pairwise(options) if option == "-C")), list(own)


def _subject(words: Sequence[str], fed: str) -> str:
    message = fed
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if option := _MESSAGE_OPTION.fullmatch(word):
            message = option[1] or option[2] or following
            break
    line = " ".join(message.strip().partition("\n\n")[0].split())  # Git joins the first paragraph.
    return "" if _EXPANSION.search(line) else line
