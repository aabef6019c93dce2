"""Template filters for totals over sessions."""

from django import template

from sessions.queries.overview.totals import Totals
from sessions.rendering import charts, totals

register = template.Library()

register.filter(totals.cost_in_words)
register.filter(totals.waiting_in_words)
register.filter(totals.length_in_words)
register.filter(totals.checked_in_words)


@register.filter
def outcome_shares(of: Totals) -> list[charts.Segment]:
    return charts.shares({state: of.outcomes[state] for state in ("checked", "unchecked", "failing")})
