"""The template filter that renders a reply with its claims marked."""

from django import template

from sessions.rendering.claims import marked_reply

register = template.Library()

register.filter(marked_reply)
