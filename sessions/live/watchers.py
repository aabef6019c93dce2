"""Watchers: one per open socket, each choosing the frames that its kind of page needs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from django.db.models import Count, QuerySet

from sessions.answering.authority import Answerer, Authority
from sessions.db.prepared import prepared
from sessions.live import frames
from sessions.models import AgentSession
from sessions.queries.board import Board
from sessions.queries.card_faults import load_cards_or_placeholders
from sessions.queries.cards import Card
from sessions.queries.collisions import Collision
from sessions.queries.imports import Import, Progress, recent_imports


class Socket(Protocol):
    async def send(self, text_data: str) -> None: ...
    async def close(self) -> None: ...


@dataclass(frozen=True)
class Viewer:
    """Who opened a socket, and what they could see at that moment."""

    user_id: int
    sign_in: str
    """The key of their Django session."""
    auth_hash: str
    """Changes with their password."""
    project_ids: frozenset[int]
    answerer: Answerer


class Update:
    """One round's changes. It caches cards and frames, so that each is loaded and rendered once for all watchers."""

    def __init__(self, session_ids: Collection[int], collisions: Mapping[int, list[Collision]]) -> None:
        self.session_ids, self._collisions = session_ids, collisions
        self._cards: dict[tuple[int, Authority | None], str] = {}
        self._boards: dict[Board, str] = {}
        self._sessions: dict[int, str] = {}

    @cached_property
    def cards(self) -> list[Card]:
        return load_cards_or_placeholders(self.session_ids, self._collisions)

    @cached_property
    def imports(self) -> list[Import]:
        return recent_imports()

    def card_frame(self, card: Card, authority: Authority | None) -> str:
        if (key := (card.session.pk, authority)) not in self._cards:
            self._cards[key] = frames.card(card, authority)
        return self._cards[key]

    def board_frame(self, board: Board) -> str:
        if board not in self._boards:
            self._boards[board] = frames.whole_board(board)
        return self._boards[board]

    def session_frame(self, session_id: int) -> str:
        if session_id not in self._sessions:
            found = _erasure_counts([session_id])
            self._sessions[session_id] = frames.changed(found[0][1]) if found else frames.gone()
        return self._sessions[session_id]


@prepared
def _erasure_counts(sessions: Collection[int]) -> QuerySet[AgentSession, Any]:
    return AgentSession.objects.top_level().filter(pk__in=sessions).values_list("pk").annotate(count=Count("erasures"))


@dataclass(eq=False)
class Watcher(ABC):
    """One socket's subscription. Its methods run in the hub's thread, and may query the database."""

    socket: Socket
    viewer: Viewer
    is_new: bool = field(default=True, kw_only=True)
    is_stale: bool = field(default=False, kw_only=True)
    """Whether its last update failed. If so, it is tried again at each sweep, and not at each change."""

    @abstractmethod
    def catch_up(self, update: Update) -> list[str]:
        """The frames that bring a page up to date, whatever it has missed."""

    @abstractmethod
    def follow(self, update: Update) -> list[str]: ...


@dataclass(eq=False)
class BoardWatcher(Watcher):
    """Sends a board page its rendered cards."""

    board: Board
    _imports_shown: Progress = field(default=Progress(), init=False)

    def catch_up(self, update: Update) -> list[str]:
        self._imports_shown = Progress()  # A whole board clears the notice.
        return [update.board_frame(self.board), *self._news_of_imports(update)]

    def follow(self, update: Update) -> list[str]:
        if len(update.cards) < len(update.session_ids):  # One was deleted, and nothing is left to name its card by.
            return self.catch_up(update)
        return [
            update.card_frame(card, self.board.authority_over(card))
            if self.board.shows(card)
            else frames.removal(card, dismissed=self.board.passes(card))
            for card in update.cards
            if card.session.project_id in self.viewer.project_ids
        ] + self._news_of_imports(update)

    def _news_of_imports(self, update: Update) -> list[str]:
        before, self._imports_shown = self._imports_shown, Progress.of(update.imports, self.viewer.project_ids)
        return [] if self._imports_shown == before else [frames.importing(self._imports_shown)]


@dataclass(eq=False)
class SessionWatcher(Watcher):
    """Tells a session page to fetch itself again. No HTML is pushed, since each reader views a different part."""

    session_id: int

    def catch_up(self, update: Update) -> list[str]:
        return [update.session_frame(self.session_id)]

    def follow(self, update: Update) -> list[str]:
        return self.catch_up(update) if self.session_id in update.session_ids else []
