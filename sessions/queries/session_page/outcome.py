"""The outcome panel at the head of a session page. Each list is cut to what the panel has room for."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet

from sessions.models import AgentSession, Message
from sessions.queries.commits import commit_documents, commits_of
from sessions.queries.outcome import calls_with_actions
from sessions.queries.session_page.family import Family
from sessions.queries.session_page.files import files_of
from sessions.queries.session_page.stream import MessageItem, add_texts
from todoboard.audit.calls.facts import Action
from todoboard.audit.changes.commits import Commit
from todoboard.audit.changes.documents import CommitDocument
from todoboard.audit.changes.files import ChangedFile
from todoboard.audit.outcome.model import LastRun
from todoboard.audit.outcome.wording import kind_name
from todoboard.audit.timeline import CallRef

_LATEST_PROMPTS = 3
_ACTIONS = 5
_COMMITS = 5
_CALLS_WITH_ACTIONS = 200


class CheckRow(NamedTuple):
    run: LastRun
    url: str
    kinds: str
    """What the row is about, if its command has other rows too."""


class ActionRow(NamedTuple):
    action: Action
    url: str
    times: int
    """How often it was taken."""


class CommitRow(NamedTuple):
    commit: CommitDocument
    url: str
    """Of the call that made it, if one did."""


@dataclass
class OutcomePanel:
    family: Family

    @property
    def session(self) -> AgentSession:
        return self.family.session

    @cached_property
    def prompts(self) -> list[MessageItem]:
        """The first, and the latest few."""
        prompts = self._prompts
        latest = list(prompts.reverse()[: _LATEST_PROMPTS + 1])[::-1]
        return self._items_of([*prompts[:1], *latest[1:]] if len(latest) > _LATEST_PROMPTS else latest)

    @cached_property
    def skipped_prompts(self) -> int:
        return self._prompts.count() - len(self.prompts) if len(self.prompts) > _LATEST_PROMPTS else 0

    @cached_property
    def last_reply(self) -> MessageItem | None:
        replies = self.session.messages.filter(kind=Message.Kind.ASSISTANT).order_by("-at", "-seq")
        return next(iter(self._items_of(replies[:1])), None)

    @cached_property
    def checks(self) -> list[CheckRow]:
        """A command of several kinds has one row for each different result."""
        alike = defaultdict(list)
        for run in self.session.outcome.checks:
            alike[run.call, run.command, run.tally].append(run)
        rows_of = Counter(command for _, command, _ in alike)
        return [
            CheckRow(runs[0], self._url(call), ", ".join(kind_name(run.kind) for run in runs) * (rows_of[command] > 1))
            for (call, command, _), runs in alike.items()
        ]

    @property
    def doubt_url(self) -> str:
        doubt = self.session.outcome.doubt
        return self._url(doubt.call) if doubt else ""

    @cached_property
    def actions(self) -> list[ActionRow]:
        """Oldest first, with repeats gathered into the latest."""
        rows: dict[Action, ActionRow] = {}
        for record in calls_with_actions(self.session, _CALLS_WITH_ACTIONS):
            for action in record.facts.actions:
                times = rows.pop(action).times if action in rows else 0
                rows[action] = ActionRow(action, self._url(record.ref), times + 1)
        return list(rows.values())

    @property
    def latest_actions(self) -> list[ActionRow]:
        return self.actions[-_ACTIONS:]

    @property
    def earlier_actions(self) -> list[ActionRow]:
        return self.actions[:-_ACTIONS]

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The largest changes first."""
        files = files_of(self.session, self.commits)
        return sorted(files, key=lambda file: -(file.added or 0) - (file.removed or 0))

    @cached_property
    def commits(self) -> list[Commit]:
        return commits_of(self.session)

    @cached_property
    def commit_rows(self) -> list[CommitRow]:
        """The latest, oldest first."""
        return [
            CommitRow(commit, self._url(CallRef(commit.agent or "", commit.call_id)) if commit.call_id else "")
            for commit in commit_documents(self.session, self.commits[-_COMMITS:])
        ]

    @property
    def earlier_commit_count(self) -> int:
        return len(self.commits) - len(self.commit_rows)

    @property
    def _prompts(self) -> QuerySet[Message]:
        return self.session.messages.filter(is_landmark=True).exclude(kind__in=Message.MARKERS).order_by("at", "seq")

    def _items_of(self, messages: Iterable[Message]) -> list[MessageItem]:
        items = [MessageItem(message) for message in messages]
        add_texts(self.session, items)
        return items

    def _url(self, call: CallRef) -> str:
        agents = (self.session, *self.family.below)
        return next((agent for agent in agents if agent.agent == call.agent), self.session).url_at(call=call.call_id)
