"""The overview page, and its CSV download."""

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from sessions import access
from sessions.forms.overview import RANGES, OverviewForm
from sessions.models import ActiveQuarter
from sessions.models.usage import start_of_quarter
from sessions.queries.overview.documents import report_of
from sessions.rendering.csv import BYTE_ORDER_MARK, csv_lines
from sessions.rendering.overview import Overview, days_in_words
from todoboard.audit.usage import UsageTotal


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    context: dict[str, object] = {"form": form, "ranges": {key: name for key, (name, _) in RANGES.items()}}
    if form.is_valid():
        shown = Overview(form)
        context |= {
            "overview": shown,
            "dates": days_in_words(form.days),
            "zone": timezone.get_current_timezone_name(),
        }
        if not shown.now.totals.sessions:
            latest = ActiveQuarter.objects.filter(project__in=form.project_ids).aggregate(at=Max("quarter"))["at"]
            context["latest_day"] = None if latest is None else timezone.localdate(start_of_quarter(latest))
    return render(request, "overview/page.html", context, status=400 if form.errors else 200)


@require_safe
def overview_csv(request: HttpRequest) -> HttpResponse:
    """The usage API's items, for the page's range, filters and grouping."""
    form = _form(request)
    if form.errors:
        return overview(request)
    shown, columns = Overview(form), list(UsageTotal.model_fields)
    rows = [
        [item.key, *(_cell(getattr(item, name)) for name in columns)]
        for item in report_of(shown.now.totals, shown.by).items
    ]
    name = f"todoboard-usage-{form.days.first}-to-{form.days.last}-by-{shown.by}.csv"
    return HttpResponse(
        BYTE_ORDER_MARK + csv_lines([[shown.by, *columns], *rows]),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(as_attachment=True, filename=name) or ""},
    )


def _form(request: HttpRequest) -> OverviewForm:
    return OverviewForm(request.GET, list(access.projects_of(request.user)))


def _cell(value: object) -> object:
    return "\n".join(value) if isinstance(value, list) else value
