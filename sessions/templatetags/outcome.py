"""Template filters that put an outcome into words."""

from django import template

from sessions.queries.session_page.family import Family
from sessions.queries.session_page.outcome import OutcomePanel
from sessions.rendering.gist import gist_of
from todoboard.audit.outcome import wording

register = template.Library()

register.filter(wording.state_badge)
register.filter(wording.run_badge)
register.filter(wording.short_badge)
register.filter(wording.account_of)
register.filter(wording.standing_runs)
register.filter(gist_of)


@register.filter
def outcome_panel(family: Family) -> OutcomePanel:
    return OutcomePanel(family)
