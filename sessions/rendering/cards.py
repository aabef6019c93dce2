"""A board card as HTML, for both the page and its websocket."""

import logging

from django.template.loader import render_to_string

from sessions.answering.authority import Authority
from sessions.queries.card_faults import BrokenCard
from sessions.queries.cards import Card
from sessions.queries.faults import DATABASE_OUTAGE
from sessions.queries.offers import Controls
from sessions.queries.presence import Presence

logger = logging.getLogger(__name__)


def card_html(card: Card, authority: Authority | None = None) -> str:
    """Render a card, or a placeholder if that fails, so that one bad session does not take the board down.

    Only a reader with `authority` gets buttons that answer the agent.
    """
    if card.session.is_rebuilding:
        return render_to_string("board/rebuilding_card.html", {"card": card})
    if not isinstance(card, BrokenCard):
        try:
            controls = Controls(card.presence or Presence(card.session), authority)
            return render_to_string("board/card.html", {"card": card, "controls": controls})
        except DATABASE_OUTAGE:
            raise
        except Exception:
            logger.exception("Could not render the card of session %s.", card.session.uid)
    return render_to_string("board/broken_card.html", {"card": card})
