"""Holds the product to `table.py`: Django's routes in this process, and the rest on a running server."""

import re
from copy import deepcopy
from http.cookies import SimpleCookie
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from sessions.ingest.router import ROUTES
from sessions.live.routing import websocket_urlpatterns
from tests.sessions.access.table import IN, KEYS, PAGES, PEOPLE, SIGN_IN, SOCKETS, STRANGERS, VISITORS, WRITES
from tests.support.events import labels

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")

_CHANGE = re.compile(r'INSERT|DELETE|UPDATE(?! "board_apikey" SET "last_used_at")')


def django_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        yield from django_routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def test_every_route_and_socket_is_in_the_table(rows):
    tried = {resolve(urlsplit(each.path.format(**rows)).path, settings.API_URLCONF).route for each in PAGES}
    missing = set(django_routes(get_resolver(settings.API_URLCONF).url_patterns)) - tried
    missing |= {route.path for route in ROUTES if not any(re.fullmatch(route.path, each.path) for each in WRITES)}
    paths = [each.path.format(**rows)[1:] for each in SOCKETS]
    reached = {next(route for route in websocket_urlpatterns if route.pattern.match(path)) for path in paths}
    missing |= {str(route.pattern) for route in websocket_urlpatterns if route not in reached}
    assert not missing, "add these to tests/sessions/access/table.py"


@pytest.fixture
def visit(team, outsiders, rows):
    """Makes one request, and undoes what it did."""
    people = dict(zip(PEOPLE, (team.owner, team.reviewer, team.viewer, outsiders.owner), strict=True))
    cookies = {name: team.client_of(person).cookies for name, person in people.items()}
    keys = dict(zip(KEYS, (team.read_key, team.write_key, outsiders.read_key, outsiders.write_key), strict=True))

    client = Client()  # One for all, because loading the middleware is slow.

    def request(visitor, method, path, body=None, *, checks_csrf=False):
        client.handler.enforce_csrf_checks = checks_csrf
        client.cookies = deepcopy(cookies.get(visitor, SimpleCookie()))
        client.defaults = {"HTTP_AUTHORIZATION": f"Bearer {keys[visitor]}"} if visitor in keys else {}
        fields, changes = {name: value.format(**rows) for name, value in (body or {}).items()}, []

        def note(execute, sql, *arguments):
            changes.extend([sql] if _CHANGE.match(sql) else [])
            return execute(sql, *arguments)

        with transaction.atomic(), connection.execute_wrapper(note):
            answer = getattr(client, method.lower())(path.format(**rows), fields or None)
            while answer.status_code == 302 and re.match("/admin/(login|board)/", answer["Location"]):
                answer = client.get(answer["Location"])
            text = b"".join(answer).decode(errors="replace")
            transaction.set_rollback(True)
        return SimpleNamespace(outcome=outcome_of(answer), text=text, changes=changes)

    return request


def outcome_of(answer):
    location = answer.headers.get("Location", "")
    if location.startswith("/accounts/login/?next="):
        return SIGN_IN
    if location == "/admin/" and "messages" in answer.cookies:  # The admin's way of saying "no such row".
        return 404
    return IN if answer.status_code < 400 else answer.status_code


def test_each_visitor_gets_from_each_page_what_the_table_says(visit, private):
    faults = []
    for each in PAGES:
        for visitor, expected in each.rule.items():
            got, where = visit(visitor, each.method, each.path, each.body), f"{each.method} {each.path}, {visitor}"
            if got.outcome != expected:
                faults.append(f"{where}: {got.outcome}, not {expected}")
            if private in got.text and (visitor in STRANGERS or expected != IN):
                faults.append(f"{where}: saw the session")
            if got.changes and expected != IN:
                faults.append(f"{where}: refused, but ran {got.changes[0][:50]}")
    assert not faults, "\n".join(faults)


def test_the_private_word_does_show_to_members(visit, private):
    for path in ("/", "/audit.csv", "/search?q=tests", "/review", "/api/v1/sessions", "/admin/board/toolcall/"):
        assert private in visit("owner", "GET", path).text, path


def test_the_admin_is_no_way_around_the_password_page(team):
    assert team.client_of(team.owner).post("/admin/password_change/").get("Location") == "/accounts/password/"


def test_nothing_changes_but_by_a_post_that_is_in_the_table(visit):
    allowed = {("GET", "{sign_in_link}"), *((each.method, each.path) for each in PAGES if each.method == "POST")}
    others = {(method, each.path) for each in PAGES for method in ("GET", "POST", "DELETE")} - allowed
    assert [request for request in sorted(others) if visit("owner", *request).changes] == []


def test_no_form_is_taken_from_another_site(visit):
    for each in PAGES:
        if each.method == "POST":
            assert visit("owner", "POST", each.path, each.body, checks_csrf=True).outcome == 403, each.path


@pytest.fixture(scope="module")
def headers(server, project):
    """Each visitor's credential on the running server."""
    outside = server.project("outside-the-table")
    names = [*map(project.add_person, PEOPLE[:3]), outside.add_person("owner")]
    cookies = [{"Cookie": f"todoboard_session={server.signed_in(name).cookies['todoboard_session']}"} for name in names]
    keys = [project.read_key, project.write_key, outside.read_key, outside.write_key]
    return dict(zip(VISITORS, [*cookies, *({"Authorization": f"Bearer {key}"} for key in keys), {}], strict=True))


@pytest.mark.parametrize("each", WRITES, ids=lambda each: each.path)
def test_each_visitor_gets_from_each_write_route_what_the_table_says(server, headers, each):
    def outcome(visitor):
        sent = {"Accept": "application/json, text/event-stream", **headers[visitor]}
        return outcome_of(server.http.post(each.path, json=each.body, headers=sent))

    assert {visitor: outcome(visitor) for visitor in VISITORS} == each.rule


@pytest.mark.parametrize("each", SOCKETS, ids=lambda each: each.path)
def test_each_visitor_gets_from_each_socket_what_the_table_says(server, project, headers, private, each):
    project.send(labels("watched", title=private))
    url = server.url.replace("http", "ws") + each.path.format(session=project.session("watched")["id"])

    def outcome(visitor):
        try:
            with connect(url, origin=server.url, additional_headers=headers[visitor], proxy=None) as socket:
                first_frame = socket.recv(timeout=30)
        except InvalidStatus as refusal:
            return refusal.response.status_code
        assert not (visitor in STRANGERS and private in first_frame)
        return IN

    assert {visitor: outcome(visitor) for visitor in VISITORS} == each.rule
