from collections.abc import Mapping

from django import template
from django.utils.html import format_html, format_html_join

from sessions.queries.cards import Card, Section

register = template.Library()

_UNBROKEN_CHARS = 30


@register.filter
def with_code(message: str) -> str:
    """A finding's sentence, with what stands between backticks set as code. All of it stays text."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = ["`".join(parts[-2:])]
    pairs = zip(parts[::2], map(_code, parts[1::2]), strict=False)
    return format_html_join("", "{}{}", pairs) + format_html_join("", "{}", [parts[-1:]])


def _code(text: str) -> str:
    """A line may break inside a flag, so a command that fits on one stays whole."""
    return format_html('<code class="unbroken">{}</code>' if len(text) <= _UNBROKEN_CHARS else "<code>{}</code>", text)


@register.filter
def count_with_findings(sections: Mapping[Section, list[Card]]) -> int:
    return sum(bool(card.findings) for name, cards in sections.items() if name != Section.EARLIER for card in cards)
