"""Card loading that survives a bad session: its card becomes a placeholder, and the others load as usual."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial

from django.utils import timezone

from sessions.models import AgentSession, Dismissal, Finding
from sessions.queries.cards import ON_BOARD_FOR, Card, current_dismissals, load_cards
from sessions.queries.collisions import Collision
from sessions.queries.faults import load_around_faults
from sessions.queries.needs import Need
from sessions.queries.review_marks import Marks


class BrokenCard(Card):
    """A placeholder for a card that failed to load, or is being rebuilt. Plain columns alone place and filter it."""

    @cached_property
    def needs(self) -> list[Need]:
        session = self.session
        return [Need(session, "", "Waiting", "", session.updated_at)] if session.state == "waiting" else []

    @property
    def _has_only_old_waits(self) -> bool:
        return self.session.updated_at <= self.now - ON_BOARD_FOR


def load_cards_or_placeholders(
    session_ids: Collection[int], collisions: Mapping[int, list[Collision]] | None = None
) -> list[Card]:
    """Load cards in bulk. If that fails, bisect to find the sessions at fault, and give each a `BrokenCard`."""
    load = partial(_placed_cards, collisions)
    return load_around_faults(list(session_ids), load, _placeholders, "the card of session")


def _placed_cards(collisions: Mapping[int, list[Collision]] | None, session_ids: Collection[int]) -> list[Card]:
    cards = load_cards(session_ids, collisions)
    for card in cards:
        _ = card.section, card.order  # Computed lazily, so they could fail later, while the board is sorted.
    if others := set(session_ids) - {card.session.pk for card in cards}:
        cards += _rebuilding(others)
    return cards


def _rebuilding(session_ids: Collection[int]) -> list[Card]:
    sessions = AgentSession.objects.top_level().filter(pk__in=session_ids).select_related("project")
    cards = {each.pk: BrokenCard(each, recent_calls=[], review=Marks(), now=timezone.now()) for each in sessions}
    for pk, user_id in current_dismissals(cards):
        cards[pk].dismissed_by.add(user_id)
    return list(cards.values())


def _placeholders(session_id: int) -> list[Card]:
    return [_placeholder(session) for session in AgentSession.objects.filter(pk=session_id).select_related("project")]


def _placeholder(session: AgentSession) -> BrokenCard:
    card = BrokenCard(session, recent_calls=[], review=Marks(), now=timezone.now())
    card.findings = list(Finding.objects.raised().filter(root=session).only("kind"))
    dismissals = Dismissal.objects.filter(session=session, log_length=session.log_length)
    card.dismissed_by = set(dismissals.values_list("user", flat=True))
    return card
