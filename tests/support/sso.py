"""oidc-provider-mock on loopback, a server that trusts it, and a person who goes from one to the other over HTTP."""

import html
import json
import os
import re
import threading
from contextlib import ExitStack
from unittest.mock import patch

import flask
import oidc_provider_mock
from werkzeug.serving import make_server

from tests.support.server import Server, local_client

GROUPS = {
    "engineers": {"web": "reviewer", "api": "viewer"},
    "leads": {"web": "owner"},
    "support": {"web": "viewer"},
}


class SingleSignOn(ExitStack):
    def __init__(self, home):
        super().__init__()
        self.alter = {}
        """For a path at the provider, a function that changes the JSON of its answer."""
        self.enter_context(patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"))
        self.issuer = self._start_provider()
        self.provider = local_client(self.issuer)
        self.server = self.enter_context(Server(home))
        client = self.provider.post("/oauth2/clients", json=self._registration()).json()
        self.settings = {
            "TODOBOARD_OIDC_ISSUER": self.issuer,
            "TODOBOARD_OIDC_CLIENT_ID": client["client_id"],
            "TODOBOARD_OIDC_CLIENT_SECRET": client["client_secret"],
            "TODOBOARD_OIDC_NAME": "Acme",
            "TODOBOARD_OIDC_GROUPS": json.dumps(GROUPS),
        }
        start_cold(self.server, self.settings)

    def knows(self, subject, *groups, **claims):
        claims = {"preferred_username": subject, "groups": groups, **claims}
        self.provider.put(f"/users/{subject}", json=claims).raise_for_status()

    def visitor(self):
        return Visitor(self.server.url)

    def _registration(self):
        return {
            "redirect_uris": [f"{self.server.url}/accounts/sso/callback"],
            "token_endpoint_auth_method": "client_secret_post",
        }

    def _start_provider(self):
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.after_request(self._altered)
        listener = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        self.callback(listener.shutdown)
        return f"http://localhost:{listener.server_port}"  # To a browser, another site than 127.0.0.1.

    def _altered(self, response):
        # Its pages name a style sheet on the internet, which no test may fetch.
        response.headers["Content-Security-Policy"] = "default-src 'unsafe-inline'"
        if change := self.alter.get(flask.request.path):
            response.set_data(json.dumps(change(response.json)))
        return response


def start_cold(server, settings):
    """The fork server has not installed allauth's apps. Other commands do not need them, and are still forked."""
    server.output_of("key", "create", "--scope", "read")  # Sets the database up, as it was before single sign-on.
    server.env |= settings
    server.cold, was_cold = True, server.cold
    server.start()
    server.cold = was_cold


class Visitor:
    """One browser's cookies."""

    def __init__(self, url):
        self.http = local_client(url)
        self.http.follow_redirects = True

    def submit(self, page, action=None, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.http.get(page).text)[1]
        return self.http.post(action or page, data={"csrfmiddlewaretoken": token, **fields})

    def start(self, **fields):
        return self.submit("/accounts/login/", "/accounts/sso/start", **fields)

    def way_back(self, leaving, subject):
        """Signs in at the provider, and returns the address that it sends the browser back to."""
        address = html.unescape(re.search(r'content="0; url=([^"]+)"', leaving.text)[1])
        return self.http.post(address, data={"sub": subject}, follow_redirects=False).headers["Location"]

    def sign_on(self, subject, **fields):
        return self.http.get(self.way_back(self.start(**fields), subject))

    def sign_up(self, subject, **fields):
        assert self.sign_on(subject, **fields).url.path == "/accounts/sso/welcome"
        return self.submit("/accounts/sso/welcome", username=subject)

    def link(self, subject, **fields):
        return self.http.get(self.way_back(self.submit("/accounts/sso/link", **fields), subject))

    @property
    def name(self):
        """Who is signed in, or None."""
        found = re.search(r'<details class="menu">\s*<summary>(.*?)</summary>', self.http.get("/projects").text)
        return found and found[1]

    @property
    def roles(self):
        rows = r'<a href="/projects/\d+">(.*?)</a>.*?<span class="badge">(\w+)</span>'
        return {name: role.lower() for name, role in re.findall(rows, self.http.get("/projects").text, re.DOTALL)}

    def path_of(self, project):
        return re.search(rf'href="(/projects/\d+)">{project}<', self.http.get("/projects").text)[1]

    def invite(self, project, role):
        """Returns the invitation's token."""
        path = self.path_of(project)
        return re.search(r"/accounts/join/([\w-]+)", self.submit(path, f"{path}/invitations", role=role).text)[1]
