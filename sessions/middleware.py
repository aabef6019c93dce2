"""Django middleware: the API's URLs, the browser's time zone, trailing slashes, and pages that wait for a rebuild."""

from collections.abc import Callable
from zoneinfo import ZoneInfo

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from sessions import lazy
from sessions.problems import StillRebuilding

View = Callable[[HttpRequest], HttpResponse]


def api_urls(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            lazy.load(settings.API_URLCONF)
            request.urlconf = settings.API_URLCONF  # type: ignore[attr-defined]
        return get_response(request)

    return middleware


def browser_time_zone(get_response: View) -> View:
    """Show and read times in the zone that `static/js/page.js` leaves in a cookie."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            zone = ZoneInfo(request.COOKIES["todoboard_zone"])
        except (LookupError, ValueError, OSError):
            zone = None
        with timezone.override(zone):
            return get_response(request)

    return middleware


def optional_trailing_slash(get_response: View) -> View:
    """Answer `/audit/` as `/audit`, as the write routes do. Not by a redirect, which many scripts would not follow."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path, urls = request.path_info, getattr(request, "urlconf", None)
        if path.endswith("/") and not is_valid_path(path, urls) and is_valid_path(path[:-1], urls):
            request.path, request.path_info = request.path[:-1], path[:-1]
        return get_response(request)

    return middleware


class RebuildingPage(MiddlewareMixin):
    """Stands in for a page whose session is still being rebuilt, and reloads until it is."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, StillRebuilding):
            return None
        response = render(request, "rebuilding/page.html", status=exception.status)
        response["Retry-After"] = "1"
        if request.method == "GET":
            response["Refresh"] = "1"
        return exception.as_expected(response)
