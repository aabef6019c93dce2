import json
import subprocess
import sys

from tests.support.server import Server
from todoboard.server import startup

# The real command, which here asks for the first page and then warms up, instead of serving.
START = """
import json, sys
from todoboard.cli import main
from todoboard.cli.commands import serve

def first_page_then_warm_up(*_):
    import todoboard.asgi, todoboard.server.daphne
    from django.test import Client
    from todoboard.server.startup import warm_up

    assert Client(headers={"host": "localhost"}).get("/", follow=True).status_code == 200
    at_first_page = list(sys.modules)
    list(warm_up())
    print(json.dumps([at_first_page, list(sys.modules)]))

serve._serve = first_page_then_warm_up
main()
"""
LOADED_SOON = {
    "prometheus_client",
    "rapidfuzz",
    "sessions.actions.log",
    "sessions.ingest.events",
    "sessions.jobs.rebuilding",
    "sessions.live.hub",
    "sessions.projections",
    "sessions.search",
    "sessions.templatetags.totals",
    "sessions.views.session",
    "todoboard.audit.documents",
    "todoboard.plans.dialects",
}
LOADED_IF_USED = {"ninja", "sessions.api.root", "OpenSSL", "httpx", "mcp"}
MOST_MODULES_OF_OURS = 310


def test_a_start_leaves_out_what_the_first_page_does_not_need_and_loads_it_afterwards(tmp_path):
    server = Server(tmp_path, cold=True, TODOBOARD_DATABASE_URL="")
    command = [sys.executable, "-c", START, "serve", "--port", str(server.port)]
    output = subprocess.check_output(command, env=server.env, text=True)
    at_first_page, when_warm = map(set, json.loads(output.splitlines()[-1]))
    assert not at_first_page & (LOADED_SOON | LOADED_IF_USED | {"google.protobuf"})
    assert sum(name.startswith(("todoboard.", "sessions.")) for name in at_first_page) <= MOST_MODULES_OF_OURS
    assert when_warm >= LOADED_SOON
    assert not when_warm & LOADED_IF_USED


def test_a_module_that_cannot_be_loaded_is_logged(monkeypatch, caplog):
    monkeypatch.setattr(startup.runner, "start", lambda: None)
    monkeypatch.setattr(startup.lazy, "expected_modules", ["sessions.missing"])
    list(startup.warm_up())
    assert "No module named 'sessions.missing'" in caplog.text
