"""Template filters and tags that many pages use."""

from collections.abc import Mapping, Sized
from datetime import datetime

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html

from sessions import access
from sessions.models import AgentSession, User
from sessions.models.session import SOURCE_NAMES
from sessions.onboarding import first_steps
from sessions.rendering import formats
from sessions.rendering.direction import spell_out_controls
from todoboard.events import cleaning, feeds
from todoboard.events.shortening import shorten
from todoboard.sources.agents import all_agents

register = template.Library()

register.filter(cleaning.is_cut)
register.filter(spell_out_controls)
register.filter(shorten)  # Much cheaper than `truncatechars`, which walks through even a text that fits.
register.filter(formats.span)
register.filter(formats.fine_span)
register.filter(formats.state_name)
register.filter(formats.as_text)


@register.filter
def age(moment: datetime) -> str:
    """The time since a moment, which the browser keeps counting."""
    return format_html(
        '<time datetime="{}" data-age>{}</time>', moment.isoformat(), formats.span(timezone.now() - moment)
    )


@register.filter
def status_name(status: str) -> str:
    return status.replace("_", " ").capitalize()


@register.filter
def source_name(source: str) -> str:
    return SOURCE_NAMES.get(source, source)


@register.filter
def ships_with_todo_tool_off(source: str) -> bool:
    """Whether this is an agent whose todo tool `todoboard connect` has to switch on."""
    agent = all_agents().get(source)
    return agent is not None and agent.todo_tool_off


@register.filter
def reports_without_hooks(session: AgentSession) -> bool:
    """Whether an agent has said or called something, and none of that came from the hooks that `connect` installs."""
    summary = session.summary
    feeds_heard = {channel.partition(":")[2] for channel in summary.channels}
    # Only a hook's events give way to the transcript's.
    gives_way = any(channel.endswith(f":{feeds.TRANSCRIPT}") for channel in summary.awaited_channels)
    return summary.active_at is not None and feeds.HOOK not in feeds_heard and not gives_way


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
