"""The template tag that renders a board card."""

from django import template

from sessions.rendering.cards import card_html

register = template.Library()

register.simple_tag(card_html)
