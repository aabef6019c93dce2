from collections.abc import Mapping

from django import template
from django.utils.html import format_html_join

from sessions.queries.cards import Card, Section

register = template.Library()


@register.filter
def with_code(message: str) -> str:
    """A finding's sentence, with what stands between backticks set as code. All of it stays text."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = ["`".join(parts[-2:])]
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return format_html_join("", "{}<code>{}</code>", pairs) + format_html_join("", "{}", [parts[-1:]])


@register.filter
def count_with_findings(sections: Mapping[Section, list[Card]]) -> int:
    return sum(bool(card.findings) for name, cards in sections.items() if name != Section.EARLIER for card in cards)
