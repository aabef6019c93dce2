"""What the sender remembers of a session, to tell which commits are its own."""

import os
from collections import defaultdict
from datetime import datetime, timedelta
from typing import TypeVar

from pydantic import BaseModel

from todoboard.audit.calls import arguments, results
from todoboard.audit.calls.commands import commands_of
from todoboard.audit.calls.commits import GitCommand, commits_shown_by, committing_commands
from todoboard.audit.calls.edits import edits_in
from todoboard.audit.calls.facts import Facts
from todoboard.client.commits.edits import EditedFile
from todoboard.client.surroundings import checkout_of
from todoboard.events.calls import Call
from todoboard.events.types import CommitEvent

V = TypeVar("V")

_MAX_CHECKOUTS = 20
_MAX_CALLS = 200
_MAX_FILES = 500
_MAX_LINKS = 500
_MAX_PHRASES = 10
_PHRASE_CHARS = 200
_UNSEEN_START = timedelta(milliseconds=1)
_LONGEST_UNSEEN_CALL = timedelta(minutes=10)


class ShellCall(BaseModel):
    """A call that may have made commits: it ran such a git command, or a script whose inside is not known."""

    agent: str | None
    call_id: str
    started_at: datetime
    finished_at: datetime | None
    in_background: bool
    failed: bool
    commands: list[GitCommand]
    """Here each one's `folder` is the top of its checkout."""
    phrases: list[str]
    """The arguments of its scripts, any of which may be a commit message."""
    shown: list[str]
    """The commit ids in git's output."""


class Link(BaseModel):
    """A commit that has been reported for the session."""

    event: CommitEvent
    patch_id: str | None
    parents: str
    authored_at: str
    is_replaced: bool = False


class Progress(BaseModel):
    """How far a checkout's commits have been decided for a session."""

    until: datetime
    reflog_version: str = ""
    """Empty if the session has done something there since the last look."""


class Activity(BaseModel):
    """One session's folders, committing calls, edits and commits. Only the latest few hundred of each are kept."""

    session: str
    heard_at: datetime
    folders: dict[str, str] = {}
    """Working folders, by agent. The main agent's name is empty."""
    checkouts: dict[str, Progress] = {}
    """Those that it worked in."""
    calls: dict[str, ShellCall] = {}
    files: dict[str, EditedFile] = {}
    """By real path."""
    links: dict[str, Link] = {}

    def note_folder(self, agent: str | None, folder: str) -> bool:
        """Take in an agent's working folder. Returns whether it is news."""
        is_news = self.folders.get(agent or "") != folder
        self.folders[agent or ""] = folder
        return is_news

    def note_call(self, agent: str | None, call: Call, facts: Facts) -> None:
        """Take in a call as it is known so far. Call this before `heard_at` moves on to its event."""
        folder = _resolved(
            self.folders.get(agent or "") or self.folders.get("", ""),
            arguments.folder_of(call),
        )
        if call.finished_at:
            self._note_edits(call, facts, folder, call.finished_at)
        for command in commands_of(call):  # Some agents' shells stay where a `cd` left them.
            if command.words[0] == "cd":
                self._visit(_resolved(folder, command.folder, command.words[-1]), call.started_at)
        key = f"{agent or ''}/{call.call_id}"
        earlier, commands = self.calls.pop(key, None), committing_commands(call)
        if not (commands or (facts.opaque and facts.role == "command")):
            return
        started_at = min(self._start_of(call), (earlier or call).started_at)
        for place in (*self.checkouts, folder):
            self._visit(place, started_at)
        self.calls[key] = ShellCall(
            agent=agent,
            call_id=call.call_id,
            started_at=started_at,
            finished_at=call.finished_at or (earlier.finished_at if earlier else None),
            in_background=results.is_in_background(call) or bool(results.process_left_running(call)),
            failed=call.failed,
            commands=[
                command._replace(folder=self._visit(_resolved(folder, command.folder), started_at))
                for command in commands
            ],
            phrases=_phrases(call) if facts.opaque else [],
            shown=[commit.sha for commit in commits_shown_by(call)],
        )
        _trim(self.calls, _MAX_CALLS)

    def add_link(self, link: Link) -> None:
        for sha in link.event.replaces or ():
            self.links[sha].is_replaced = True
        self.links[link.event.sha] = link
        _trim(self.links, _MAX_LINKS)

    def _start_of(self, call: Call) -> datetime:
        """A call that was reported only once it had finished began some time after the event before it."""
        if call.finished_at and call.finished_at - call.started_at <= _UNSEEN_START:
            return max(min(self.heard_at, call.started_at), call.started_at - _LONGEST_UNSEEN_CALL)
        return call.started_at

    def _note_edits(self, call: Call, facts: Facts, folder: str, at: datetime) -> None:
        edits = defaultdict(list)
        for edit in edits_in(call) if facts.files else ():
            edits[_resolved(folder, edit.moved_to or edit.path)].append(edit)
        for name in facts.files:
            if self._visit(path := _resolved(folder, name), at):
                file = self.files.pop(path, None) or EditedFile(name=os.path.normpath(name), edited_at=at)
                file.note(path, edits[path], at)
                self.files[path] = file
        _trim(self.files, _MAX_FILES)

    def _visit(self, path: str, since: datetime) -> str:
        """Returns the checkout that holds a path, or "". Its commits since that time are due for another look."""
        if checkout := checkout_of(path) if path else None:
            earlier = self.checkouts.pop(checkout, None)
            self.checkouts[checkout] = Progress(until=min(earlier.until, since) if earlier else since)
            _trim(self.checkouts, _MAX_CHECKOUTS)
        return checkout or ""


def _resolved(*parts: str) -> str:
    """The real path, or "" if the parts do not make a full one."""
    path = os.path.join(*map(os.path.expanduser, parts))
    return os.path.realpath(path) if os.path.isabs(path) and "\0" not in path else ""


def _phrases(call: Call) -> list[str]:
    words = (word for command in commands_of(call) if command.words[0] != "git" for word in command.words[1:])
    lines = (word.strip().partition("\n")[0] for word in words)
    return [line for line in lines if " " in line and len(line) <= _PHRASE_CHARS][:_MAX_PHRASES]


def _trim(items: dict[str, V], limit: int) -> None:
    while len(items) > limit:
        del items[next(iter(items))]
