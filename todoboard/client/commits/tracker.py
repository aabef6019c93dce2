"""Follows the sessions of one spool, and spools an event for each commit that is linked to one of them."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from todoboard.audit.calls import arguments
from todoboard.audit.calls.reducing import facts_of
from todoboard.audit.checks.tables import built_in_tables
from todoboard.client.commits.activity import Activity, Progress
from todoboard.client.commits.linking import link_commits
from todoboard.client.git.reflog import NewCommit, new_commits, reflog_version
from todoboard.client.git.running import GitError
from todoboard.client.privacy import Privacy
from todoboard.client.spool import Spool
from todoboard.events.calls import merge_call
from todoboard.events.types import CallEvent, CommitEvent, InvalidEventError, RawEvent, SessionEvent, parse_event
from todoboard.sources.hooks.stamps import digest

logger = logging.getLogger("todoboard")

_FOLDER = "commits"
_REMEMBERED_FOR = timedelta(days=14)
_BEFORE_THE_FIRST_EVENT = timedelta(seconds=5)
# A commit reaches the reflog some time after its date: when it is signed, or when its rebase is finished.
_COMMIT_IN_PROGRESS = timedelta(hours=1)
_MAX_OPEN_CALLS = 100
_MAX_EVENTS_OF_A_CALL = 8


class Tracker:
    """Give it every event with `observe`, and call `look` now and then. Its memory outlasts the process."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._activities = {activity.session: activity for activity in self._load()}
        self._unsaved: set[str] = set()
        self._calls: dict[tuple[str, str | None, str], list[CallEvent]] = {}
        self._reflogs: dict[str, tuple[str, list[NewCommit]]] = {}

    @property
    def last_uncommitted_edit(self) -> datetime | None:
        """When a session last made an edit in a checkout that no commit holds yet."""
        files = (file for activity in self._activities.values() for file in activity.files.values())
        return max((file.edited_at for file in files if file.is_uncommitted), default=None)

    def observe(self, events: Iterable[RawEvent]) -> None:
        """Take in events. The order of one session's events matters little, and repeats not at all."""
        for raw in events:
            if raw.get("type") == "commit" or raw.get("withheld"):
                continue
            try:
                event = parse_event(raw if raw.get("type") != "message" else raw | {"text": ""})
            except InvalidEventError:
                continue
            if event.at is None:
                continue
            if event.session not in self._activities:
                heard_at = event.at - _BEFORE_THE_FIRST_EVENT
                self._activities[event.session] = Activity(session=event.session, heard_at=heard_at)
            activity = self._activities[event.session]
            if isinstance(event, SessionEvent):  # A hook sends one with each event, so it says nothing of time.
                if event.cwd and activity.note_folder(event.agent, event.cwd):
                    self._unsaved.add(event.session)
                continue
            if isinstance(event, CallEvent):
                self._observe_call(activity, event)
            if event.type != "tool_call" or event.has_result:
                activity.heard_at = max(activity.heard_at, event.at)

    def look(self, known_until: datetime) -> bool:
        """Ask git about the checkouts where something has happened. Returns False if a commit is still undecided."""
        by_checkout: dict[str, list[Activity]] = {}
        for activity in self._activities.values():
            for checkout in activity.checkouts:
                by_checkout.setdefault(checkout, []).append(activity)
        settled = [self._look_at(checkout, activities, known_until) for checkout, activities in by_checkout.items()]
        self._save()
        return all(settled)

    def _observe_call(self, activity: Activity, event: CallEvent) -> None:
        key = (event.session, event.agent, event.call_id)
        events = [*self._calls.pop(key, [])[-_MAX_EVENTS_OF_A_CALL:], event]
        call = merge_call(events)
        if arguments.family_of(call) not in ("shell", "edit"):
            return
        self._calls[key] = events
        if len(self._calls) > _MAX_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        activity.note_call(event.agent, call, facts_of(call, built_in_tables()))
        if activity.checkouts:
            self._unsaved.add(activity.session)

    def _look_at(self, checkout: str, activities: list[Activity], known_until: datetime) -> bool:
        version = reflog_version(checkout)
        if not version or all(activity.checkouts[checkout].reflog_version == version for activity in activities):
            return True
        privacy = Privacy.load()

        def report(event: CommitEvent) -> None:
            self._unsaved.add(event.session)
            raw = event.model_dump(mode="json", exclude_defaults=True) | {"type": "commit"}
            self._spool.append(privacy.filter([raw]))

        allowed = [activity for activity in activities if _may_report(privacy, activity, checkout)]
        try:
            since = min(activity.checkouts[checkout].until for activity in activities)
            if allowed and not link_commits(allowed, self._new_commits(checkout, version), since, known_until, report):
                return False
        except GitError as error:
            logger.warning("Cannot link the commits in %r: %r", checkout, str(error))
        for activity in activities:
            activity.checkouts[checkout] = Progress(until=known_until - _COMMIT_IN_PROGRESS, reflog_version=version)
        return True

    def _new_commits(self, checkout: str, version: str) -> list[NewCommit]:
        if self._reflogs.get(checkout, ("", []))[0] != version:
            self._reflogs[checkout] = version, new_commits(checkout)
        return self._reflogs[checkout][1]

    def _load(self) -> Iterable[Activity]:
        for name in self._spool.names(_FOLDER):
            if self._spool.age(name) > _REMEMBERED_FOR.total_seconds():
                self._spool.remove(name)
                continue
            with suppress(ValidationError):
                yield Activity.model_validate(self._spool.read(name))

    def _save(self) -> None:
        for session in self._unsaved:
            with suppress(OSError):  # On a full disk, links are still made for as long as this process lives.
                name = os.path.join(_FOLDER, f"{digest(session)}.json")
                self._spool.write(name, self._activities[session].model_dump(mode="json"))
        self._unsaved.clear()
        oldest = datetime.now(UTC) - _REMEMBERED_FOR
        self._activities = {name: each for name, each in self._activities.items() if each.heard_at > oldest}


def _may_report(privacy: Privacy, activity: Activity, checkout: str) -> bool:
    """The allowed folder may be only a part of the session's own checkout."""
    own = (folder for folder in activity.folders.values() if privacy.allows(folder))
    return privacy.allows(checkout) or any(os.path.realpath(each).startswith(checkout + os.sep) for each in own)
