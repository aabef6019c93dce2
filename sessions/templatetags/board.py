from collections.abc import Mapping, Sized
from datetime import datetime, timedelta
from typing import Any

import orjson
from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html

from sessions import access, first_steps
from sessions.models import User
from sessions.models.session import SOURCE_NAMES
from sessions.rendering.direction import spell_out_controls
from todoboard.events import cleaning
from todoboard.events.shortening import shorten

register = template.Library()

register.filter(cleaning.is_cut)
register.filter(spell_out_controls)
register.filter(shorten)  # Much cheaper than `truncatechars`, which walks through even a text that fits.

_STATE_NAMES = {"waiting": "Needs you", "idle": "Your turn", "silent": "Quiet"}
_UNITS = ((2 * 86400, 86400, "d"), (2 * 3600, 3600, "h"), (60, 60, "min"))


@register.filter
def span(length: timedelta) -> str:
    """A length of time in one unit. `static/js/ages.js` words it the same."""
    seconds = max(int(length.total_seconds()), 0)
    return next((f"{seconds // size} {unit}" for least, size, unit in _UNITS if seconds >= least), f"{seconds} s")


@register.filter
def fine_span(length: timedelta) -> str:
    seconds = round(length.total_seconds(), 1)
    return f"{seconds:.1f} s" if seconds < 10 else span(timedelta(seconds=seconds))


@register.filter
def age(moment: datetime) -> str:
    """The time since a moment, which the browser keeps counting."""
    return format_html('<time datetime="{}" data-age>{}</time>', moment.isoformat(), span(timezone.now() - moment))


@register.filter
def state_name(state: str) -> str:
    return _STATE_NAMES.get(state, state.capitalize())


@register.filter
def status_name(status: str) -> str:
    return status.replace("_", " ").capitalize()


@register.filter
def source_name(source: str) -> str:
    return SOURCE_NAMES.get(source, source)


@register.filter
def as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


@register.filter
def owns_a_project(user: User) -> bool:
    return access.owned_projects(user).exists()


@register.filter
def count_in(groups: Mapping[str, Sized], name: str) -> int:
    return len(groups[name])


@register.simple_tag
def sign_in_command() -> str:
    """Empty on a public server, whose sign-in page should not tell strangers about its folders."""
    return "" if settings.CONFIG.public_url else f"{first_steps.local_command()} login"
