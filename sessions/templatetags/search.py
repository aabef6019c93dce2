"""Template filters for search results."""

from collections.abc import Iterable
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from sessions.rendering import formats
from sessions.search.snippets import Piece

register = template.Library()


@register.filter
def marked(pieces: Iterable[Piece]) -> str:
    """HTML for a snippet, with its matches in `<mark>`."""
    return mark_safe("".join(f"<mark>{escape(text)}</mark>" if is_match else escape(text) for text, is_match in pieces))


@register.filter
def moment(at: datetime) -> str:
    """A date and time with the weekday, since that is how people remember when something happened."""
    local = timezone.localtime(at)
    day = formats.short_date(local, with_year=local.year != timezone.localdate().year)
    text = f"{local:%a} {day}, {local:%H:%M}"
    return format_html('<time class="aside" datetime="{}">{}</time>', local.isoformat(timespec="seconds"), text)
