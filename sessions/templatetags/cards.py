"""The template tag that renders a board card."""

from django import template

from sessions.queries.board import Board
from sessions.queries.cards import Card
from sessions.rendering import cards

register = template.Library()


@register.simple_tag
def card_html(card: Card, board: Board) -> str:
    return cards.card_html(card, board.authority_over(card))
