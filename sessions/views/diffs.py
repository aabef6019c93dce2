"""The diffs of one file, which the Files tab loads when that file is opened."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from sessions.queries.session_page.files import changes_to, with_diffs
from sessions.rendering.calls import blocks_of_edit
from sessions.views.session import visible_session
from todoboard.events.cleaning import valid_text

_EDITS = 20


@require_safe
@never_cache
def of_file(request: HttpRequest, uid: UUID) -> HttpResponse:
    """One page of what the calls did to a file, oldest first."""
    session, name = visible_session(request, uid), valid_text(request.GET.get("file", ""))
    page = Paginator(changes_to(session, name), _EDITS).get_page(request.GET.get("page"))
    edits = [(each.change, blocks_of_edit(each.call, each.edits)) for each in with_diffs(list(page))]
    return render(request, "session/diffs.html", {"session": session, "name": name, "page": page, "edits": edits})
