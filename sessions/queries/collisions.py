"""Collisions: live sessions of one project that have edited the same file.

They depend on two logs and on the time, so they are worked out when a session is read, and cost a write nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import F, Max, Min, Q, QuerySet
from django.utils import timezone

from sessions.db.prepared import prepared
from sessions.models import AgentSession, FileChange
from sessions.models.session import SILENT_AFTER
from todoboard.audit.calls.results import digest
from todoboard.audit.changes.locations import Location, location_of
from todoboard.audit.findings import Finding, code, counted, quoted
from todoboard.audit.timeline import CallRef
from todoboard.events import feeds

EDITS_COUNT_FOR = timedelta(hours=2)

_MAX_EDITS = 2000
_FILES_NAMED = 3


class Edit(NamedTuple):
    at: datetime
    call: CallRef


@dataclass(frozen=True)
class SharedFile:
    path: str
    latest_edit: Edit
    """This session's."""
    came_later: bool
    """This session edited it after the other had."""


@dataclass(frozen=True)
class Collision:
    """The files that a session shares with one other session."""

    other: AgentSession
    in_one_checkout: bool
    """Otherwise each has its own copy, and the edits meet only in a merge."""
    files: list[SharedFile] = field(default_factory=list)

    @property
    def named_files(self) -> str:
        """The first few, each between backticks."""
        named, rest = [code(file.path) for file in self.files[:_FILES_NAMED]], len(self.files[_FILES_NAMED:])
        return ", ".join(named) + (f" and {counted(rest, 'more file')}" if rest else "")

    def key_of(self, file: SharedFile) -> str:
        """Names one file of this collision, without holding its path."""
        return digest(f"{self.other.uid}:{file.path}")

    def notice(self, origin: str) -> Finding:
        kind, title, where = (
            ("collision", "Another live session edits the same file", "this checkout")
            if self.in_one_checkout
            else ("parallel_edit", "Also edited in another checkout", "another checkout")
        )
        other = f"{quoted(str(self.other))} ({origin}{self.other.get_absolute_url()})"
        return Finding(
            id=digest(f"{kind}:{self.other.uid}"),
            kind=kind,
            title=title,
            message=f"{other} has also edited {self.named_files}, in {where}.",
            evidence=tuple(dict.fromkeys(file.latest_edit.call for file in self.files[:_FILES_NAMED])),
        )


def collisions_with(session: AgentSession) -> list[Collision]:
    """A subagent has none: its edits count as its session's."""
    return collisions_of([session.pk]).get(session.pk, []) if may_collide(session) else []


def may_collide(session: AgentSession) -> bool:
    """A test that needs no query, and that most sessions fail."""
    is_recent = session.updated_at > timezone.now() - EDITS_COUNT_FOR
    return not session.parent_id and session.state != "ended" and is_recent and bool(session.outcome.changed_files)


def collisions_of(session_ids: Collection[int], ended_since: datetime | None = None) -> dict[int, list[Collision]]:
    """By top-level session, those in one checkout first. Sessions that ended after `ended_since` still count."""
    now = timezone.now()
    rows = _edits_of_shared_names(session_ids, now - EDITS_COUNT_FOR, ended_since or now)
    agents = {agent.pk: agent for agent in _agents({pk for row in rows for pk in row[:2]})}
    live = {pk for pk in {row[0] for row in rows} & agents.keys() if _is_live(agents[pk], now)}
    files: dict[tuple[int, Location], list[Edit]] = defaultdict(list)
    for root_id, agent_id, path, folder, at, call_id in reversed(rows):
        if root_id in live and (agent := agents.get(agent_id)):
            working_folder = agent.summary.label("cwd") or agents[root_id].summary.label("cwd")
            if location := location_of(path, folder, working_folder):
                files[root_id, location].append(Edit(at, CallRef(agent.agent, call_id)))
    found = _pair_up([_EditedFile(agents[pk], location, edits) for (pk, location), edits in files.items()], session_ids)
    return {pk: sorted(each, key=lambda one: (not one.in_one_checkout, one.other.pk)) for pk, each in found.items()}


class _EditedFile(NamedTuple):
    session: AgentSession
    location: Location
    edits: list[Edit]
    """Oldest first."""

    @property
    def keys(self) -> Iterator[tuple[int, str, str]]:
        """What it has in common with the same file, and with its copy in another checkout."""
        session = self.session
        yield session.project_id, "", self.location.full_path
        if session.repository and self.location.in_checkout:
            yield session.project_id, session.repository, self.location.in_checkout


def _pair_up(files: Collection[_EditedFile], session_ids: Collection[int]) -> dict[int, list[Collision]]:
    by_key = defaultdict(list)
    for file in files:
        for key in file.keys:
            by_key[key].append(file)
    pairs: dict[tuple[int, int, bool], Collision] = {}
    for ours in sorted((file for file in files if file.session.pk in session_ids), key=lambda file: file.location):
        path = ours.location.in_checkout or ours.location.full_path
        for key in ours.keys:
            for theirs in by_key[key]:
                is_one_file = _is_one_file(ours, theirs)
                if theirs.session is ours.session or is_one_file == bool(key[1]) or not _are_rivals(ours, theirs):
                    continue
                pair = (ours.session.pk, theirs.session.pk, is_one_file)
                shared = pairs.setdefault(pair, Collision(theirs.session, is_one_file)).files
                if all(file.path != path for file in shared):
                    shared.append(SharedFile(path, ours.edits[-1], ours.edits[-1].at > theirs.edits[0].at))
    found = defaultdict(list)
    for (pk, *_), collision in pairs.items():
        found[pk].append(collision)
    return found


def _is_one_file(ours: _EditedFile, theirs: _EditedFile) -> bool:
    """Where a machine is not named, one person's sessions are taken to share it, and two people's are not."""
    one, other = ours.session, theirs.session
    hosts = one.summary.label("host"), other.summary.label("host")
    is_one_machine = hosts[0] == hosts[1] if all(hosts) else one.person == other.person
    return is_one_machine and ours.location.full_path == theirs.location.full_path


def _are_rivals(ours: _EditedFile, theirs: _EditedFile) -> bool:
    """Whether the sessions ran at the same time, and each has an edit that a fork did not copy from the other."""
    first, second = sorted((ours.session, theirs.session), key=lambda session: session.started_at)
    if first.updated_at < second.started_at and not _reports_its_end(first):
        return False
    is_fork = first.summary.label("forked_from") or second.summary.label("forked_from")
    return not is_fork or not (set(ours.edits) <= set(theirs.edits) or set(theirs.edits) <= set(ours.edits))


def _is_live(session: AgentSession, now: datetime) -> bool:
    if _reports_its_end(session):
        return session.current_state(now) != "silent"
    return session.heard_at > now - SILENT_AFTER


def _reports_its_end(session: AgentSession) -> bool:
    """A transcript or a trace just stops, so its session is known to be there only while it grows."""
    return any(channel.partition(":")[2] not in (feeds.TRANSCRIPT, feeds.OTLP) for channel in session.summary.channels)


@prepared
def _edits_of_shared_names(
    sessions: Collection[int], since: datetime, ended_since: datetime
) -> QuerySet[FileChange, Any]:
    """The latest edits of the files that are named like one that these sessions and some other have edited."""
    own = FileChange.objects.filter(root__in=sessions, at__gt=since)
    projects = AgentSession.objects.filter(pk__in=sessions).values("project")
    # The sum keeps SQLite from starting at the project, and walking all of its sessions.
    recent = FileChange.objects.alias(project=F("root__project") + 0).filter(
        ~Q(root__state="ended") | Q(root__received_at__gt=ended_since), at__gt=since, project__in=projects
    )
    names = recent.filter(basename__in=own.values("basename")).values("basename")
    shared = names.annotate(lowest=Min("root"), highest=Max("root")).filter(lowest__lt=F("highest")).values("basename")
    edits = recent.filter(basename__in=shared).order_by("-at", "-seq")
    return edits.values_list("root", "session", "path", "folder", "at", "call__call_id")[:_MAX_EDITS]


@prepared
def _agents(ids: Collection[int]) -> QuerySet[AgentSession]:
    return AgentSession.objects.filter(pk__in=ids).defer("plan_data", "outcome_data", "outcome_tail", "clock_data")
