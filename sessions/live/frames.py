"""Frames: the JSON messages sent to pages. Each holds the latest state, so a skipped one loses nothing."""

import time
from collections.abc import Collection

import orjson
from django.template.loader import render_to_string

from sessions.answering.authority import Authority
from sessions.queries.board import EARLIER_CARDS, Board
from sessions.queries.cards import Card
from sessions.queries.imports import Progress
from sessions.rendering.cards import card_html


def whole_board(board: Board) -> str:
    context = {"sections": board.sections(), "earlier_limit": EARLIER_CARDS}
    return _frame("board", html=render_to_string("board/sections.html", context))


def card(card: Card, authority: Authority | None) -> str:
    return _frame("card", id=str(card.session.uid), html=card_html(card, authority))


def removal(card: Card, *, dismissed: bool) -> str:
    """Take a card off the board. A dismissed one leaves a marker, by which the page counts and restores it."""
    marker = render_to_string("board/hidden_card.html", {"card": card}) if dismissed else ""
    return _frame("remove", id=str(card.session.uid), html=marker)


def importing(imports: Progress) -> str:
    return _frame("importing", html=render_to_string("board/importing.html", {"imports": imports}))


def changed(erasures: int = 0) -> str:
    """After a new erasure the page loads afresh, since it may hold text that it would not fetch again."""
    return _frame("changed", erasures=erasures) if erasures else _frame("changed")


def gone() -> str:
    return _frame("gone")


def stale() -> str:
    """A warning that the page has missed an update. The next frame of any other kind lifts it."""
    return _frame("stale")


def heartbeat(*, is_away: bool = False) -> str:
    """A keep-alive frame with the server's time, by which a page notices a dead connection and sets its clock.

    It also keeps the reader's "I'm away" switch true, which can run out or be pressed on another device.
    """
    return _frame("heartbeat", now=round(time.time() * 1000), away=is_away)


def greeting(project_ids: Collection[int]) -> str:
    """A heartbeat that starts a connection. By its projects, a page can tell that its reader has lost one."""
    return _frame("heartbeat", now=round(time.time() * 1000), projects=sorted(project_ids))


def _frame(kind: str, **fields: object) -> str:
    return orjson.dumps({"type": kind, **fields}, default=str).decode()
