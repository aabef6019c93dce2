"""Loading an agent's prose plan, with its earlier versions."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

from django.db.models import OuterRef, QuerySet, Subquery

from sessions.models import AgentSession, Proposal

_VERSIONS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Version:
    """One version of a prose plan, with the version that it is compared to."""

    number: int
    proposal: Proposal
    before: "Version | None" = None

    @property
    def can_be_compared(self) -> bool:
        return bool(self.proposal.text and self.before and self.before.proposal.text)


def latest_proposal(session: AgentSession) -> Proposal | None:
    return _newest_first(session.proposals.all()).first()


def latest_proposal_id(session_field: str) -> Subquery:
    """For a query of rows that name a session in this field."""
    return Subquery(_newest_first(Proposal.objects.filter(session=OuterRef(session_field))).values("pk")[:1])


def proposals_by_id(ids: Iterable[int | None]) -> dict[int | None, Proposal]:
    """It makes no query if all the ids are None."""
    return {row.pk: row for row in Proposal.objects.filter(pk__in=[pk for pk in ids if pk])}


def versions_of(session: AgentSession, reviewed: str | None = None) -> list[Version]:
    """The latest versions, newest first. Each is compared to the one before, but the newest to the `reviewed` one."""
    rows = session.proposals.order_by("at", "seq").values_list("pk", "digest")
    # The same plan proposed again is no new version.
    distinct = [(digest, list(same)[-1][0]) for digest, same in groupby(rows, key=lambda row: row[1])]
    if not distinct:
        return []
    places = list(range(len(distinct)))[-_VERSIONS_SHOWN - 1 :]
    seen = [place for place, (digest, _) in enumerate(distinct[:-1]) if digest == reviewed != distinct[-1][0]][-1:]
    loaded = proposals_by_id(distinct[place][1] for place in (*places, *seen))
    plain = {place: Version(place + 1, loaded[distinct[place][1]]) for place in (*places, *seen)}
    bases = {later: earlier for earlier, later in pairwise(places)} | ({places[-1]: seen[0]} if seen else {})
    return [
        Version(place + 1, plain[place].proposal, plain[bases[place]] if place in bases else None)
        for place in reversed(places[-_VERSIONS_SHOWN:])
    ]


def _newest_first(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    return proposals.order_by("-at", "-seq")
