"""The query behind the board: which sessions one user sees as cards."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from django.db.models import Exists, OuterRef
from django.utils import timezone

from sessions.answering.authority import NOBODY, Answerer, Authority
from sessions.models import AgentSession, Finding
from sessions.models.session import AgentSessionQuerySet
from sessions.queries.card_faults import load_cards_or_placeholders
from sessions.queries.cards import ON_BOARD_FOR, Card, Section
from sessions.queries.paging import newest
from todoboard.events.cleaning import valid_text

MAX_CARDS = 300
EARLIER_CARDS = 8
OLD_WAIT_CARDS = 50

FILTERS = {"project": "project__name", "repository": "repository", "agent": "source", "person": "person"}
"""Query parameter to session field."""
ANY_FINDING = "any"


class Sections(dict[Section, list[Card]]):
    """A board's cards by section, in order, and apart from them those that its user has dismissed."""

    def __init__(self, board: "Board") -> None:
        super().__init__({section: [] for section in Section})
        self.board = board
        self.dismissed: list[Card] = []
        self.old_waits_left_out = 0


@dataclass(frozen=True)
class Board:
    """One user's board with its filters. Hashable, so that equal boards are rendered once."""

    user_id: int
    project_ids: frozenset[int]
    wanted: tuple[tuple[str, str], ...] = ()
    """Session fields, each with the value that it must have."""
    finding_kinds: frozenset[str] = frozenset()
    """If there are any, a card must have a finding of one of them."""
    answerer: Answerer = NOBODY

    @classmethod
    def of(
        cls, user_id: int, project_ids: Collection[int], query: Mapping[str, object], answerer: Answerer = NOBODY
    ) -> Self:
        wanted = tuple((field, valid_text(str(query[name]))) for name, field in FILTERS.items() if query.get(name))
        kinds = frozenset(kind for kind in Finding.KINDS if query.get("finding") in (kind, ANY_FINDING))
        return cls(user_id, frozenset(project_ids), wanted, kinds, answerer)

    def authority_over(self, card: Card) -> Authority | None:
        """Readers with the same authority get the same card, as do all readers where nobody can answer."""
        return self.answerer.authority_in(card.session) if card.presence else None

    def shows(self, card: Card) -> bool:
        """Whether a card is visible to this user, passes the filters and is not dismissed."""
        return self.passes(card) and self.user_id not in card.dismissed_by

    def passes(self, card: Card) -> bool:
        """Whether a card belongs on this board, dismissed or not."""
        return (
            card.session.project_id in self.project_ids
            and all(attrgetter(field.replace("__", "."))(card.session) == value for field, value in self.wanted)
            and (not self.finding_kinds or any(finding.kind in self.finding_kinds for finding in card.findings))
        )

    def sections(self) -> Sections:
        sessions = AgentSession.objects.filter(**dict(self.wanted))
        if self.finding_kinds:
            findings = Finding.objects.raised().filter(root=OuterRef("pk"), kind__in=self.finding_kinds)
            sessions = sessions.filter(Exists(findings))
        sections = Sections(self)
        cards = load_cards_or_placeholders(self._on_board(sessions))
        for card in sorted(filter(self.passes, cards), key=attrgetter("order")):
            (sections.dismissed if self.user_id in card.dismissed_by else sections[card.section]).append(card)
        old_waits = self._waiting(sessions).filter(updated_at__lte=timezone.now() - ON_BOARD_FOR)
        sections.old_waits_left_out = old_waits.exclude(pk__in=[card.session.pk for card in cards]).count()
        return sections

    def choices(self) -> dict[str, set[str]]:
        """For each filter, the values among the cards of the unfiltered board."""
        rows = AgentSession.objects.filter(pk__in=self._on_board(AgentSession.objects.all())).values(*FILTERS.values())
        return {name: {row[field] for row in rows} - {""} for name, field in FILTERS.items()}

    def _waiting(self, sessions: AgentSessionQuerySet) -> AgentSessionQuerySet:
        # A query of its own, since with an order SQLite would prefer the index of all recent sessions.
        waiting = AgentSession.objects.filter(project__in=self.project_ids, state="waiting")
        return sessions.top_level().filter(pk__in=waiting.values("pk"))

    def _on_board(self, sessions: AgentSessionQuerySet) -> set[int]:
        """The ids to show: waiting sessions, those of the last day, and a few older ones for an empty board.

        Where ids are known the project is not named again, or SQLite would search by project instead of by id.
        """
        ours, yesterday = sessions.top_level().filter(project__in=self.project_ids), timezone.now() - ON_BOARD_FOR
        waiting = self._waiting(sessions).order_by("-updated_at")
        groups = (
            waiting.filter(updated_at__gt=yesterday)[:MAX_CARDS],
            waiting.filter(updated_at__lte=yesterday)[:OLD_WAIT_CARDS],
            newest(ours.filter(updated_at__gt=yesterday), "updated_at", MAX_CARDS, self.project_ids),
            newest(ours.filter(updated_at__lte=yesterday), "updated_at", EARLIER_CARDS, self.project_ids),
        )
        return {pk for group in groups for pk in group.values_list("pk", flat=True)}
