"""Template tags and filters for the session page."""

from datetime import date, datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode

from sessions.models import AgentSession, ToolCall
from sessions.queries.calls import call_detail
from sessions.queries.session_page.stream import Stream
from sessions.rendering import calls, formats
from sessions.rendering.markdown import markdown
from sessions.rendering.terminal import terminal
from todoboard.audit.findings import Verdict
from todoboard.events.calls import Call

register = template.Library()

register.filter(markdown)
register.filter(terminal)
register.filter(call_detail)
register.filter(formats.tokens)
register.filter(formats.dollars)
register.filter(formats.verdict_name)
register.filter(formats.within)

_SHORTEST = timedelta(milliseconds=50)
_VERDICTS: dict[Verdict, str] = {
    "proved": "Each check that it names ran and passed after the last edit to code.",
    "worked_on": "Calls were made for it. That does not show that they did what it says.",
    "unsupported": "It was ticked without the work or the check that it names.",
    "contradicted": "It was ticked although its check had failed.",
    "cannot_tell": "The evidence is missing, or does not show how the check ended.",
}


@register.filter
def verdict_meaning(verdict: Verdict) -> str:
    return _VERDICTS[verdict]


@register.filter
def clock(moment: datetime, precision: str = "minutes") -> str:
    """The time of day, in the reader's zone. Much cheaper than `date`, which matters in a long list."""
    local = timezone.localtime(moment)
    shown = f"{local:%H:%M:%S}" if precision == "seconds" else f"{local:%H:%M}"
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), f"{local:%d %b %Y, %X}", shown)


@register.filter
def dated_clock(moment: datetime, precision: str = "minutes") -> str:
    """The time of day, preceded by the date unless that is today."""
    return _dated(moment, timezone.localdate(), precision)


@register.filter
def clock_in(moment: datetime, session: AgentSession) -> str:
    """The time of day, preceded by the date unless the session began on that day."""
    return _dated(moment, timezone.localdate(session.started_at), "minutes")


def _dated(moment: datetime, implied: date, precision: str) -> str:
    if (day := timezone.localdate(moment)) == implied:
        return clock(moment, precision)
    return format_html("{}, {}", formats.short_date(day, with_year=day.year != implied.year), clock(moment, precision))


@register.simple_tag
def period(start: datetime, end: datetime) -> str:
    start, end = timezone.localtime(start), timezone.localtime(end)
    day = "today" if start.date() == timezone.localdate() else f"{formats.short_date(start, with_year=True)},"
    if start.replace(second=0, microsecond=0) == end.replace(second=0, microsecond=0):
        return f"{day} {start:%H:%M}"
    last_day = "" if end.date() == start.date() else f"{formats.short_date(end, with_year=end.year != start.year)}, "
    return f"{day} {start:%H:%M}–{last_day}{end:%H:%M}"


@register.filter
def took(length: timedelta | None) -> str:
    """A duration, or "" if it is too short to have been measured."""
    return formats.fine_span(length) if length and length >= _SHORTEST else ""


@register.filter
def tool_name(tool: str) -> str:
    """A tool's name without the `mcp__server__` prefix that some agents add."""
    return tool.rpartition("__")[2] or tool or "unknown tool"


@register.simple_tag
def url_at(session: AgentSession, **place: str | int) -> str:
    return session.url_at(**place)


@register.filter
def body_url(row: ToolCall) -> str:
    return f"{row.session.get_absolute_url()}/call?{urlencode({'id': row.call_id})}&fragment"


@register.filter
def conversation_url(agent: AgentSession) -> str:
    return Stream(agent).get_absolute_url()


@register.filter
def blocks(call: Call, form: str) -> list[calls.Block]:
    return calls.raw_blocks_of(call) if form == "raw" else calls.blocks_of(call, whole=form == "whole")
