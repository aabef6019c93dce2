"""The read API's route for totals."""

from typing import Literal
from zoneinfo import ZoneInfo

from django.http import HttpRequest
from ninja import Query, Router

from sessions.api.auth import reader_of
from sessions.api.filters import FilterQuery
from sessions.api.parameters import refuse_unknown_parameters
from sessions.models import AgentSession
from sessions.queries.overview.documents import report_of
from sessions.queries.overview.ledger import totals_of
from todoboard.audit.usage import Grouping, UsageReport

router = Router(tags=["Read"])


class UsageQuery(FilterQuery):
    by: Literal[Grouping, ""] = "day"


@router.get("/usage", response=UsageReport, summary="Total tokens, cost and outcomes")
def read_usage(request: HttpRequest, query: Query[UsageQuery]) -> UsageReport:
    """Tokens count on the day on which they were spent. Cost is at list prices, and is not a bill."""
    refuse_unknown_parameters(request, query)
    filters = query.filters_for(reader_of(request))
    rebuilding = AgentSession.objects.rebuilding().filter(project__in=filters.projects).count()
    report = report_of(totals_of(filters.selection, ZoneInfo(query.zone)), query.by or "day")
    return report.model_copy(update={"rebuilding": rebuilding})
