"""A signed-in person on a real server."""

import re

from tests.support.waiting import eventually


class Person:
    def __init__(self, project, role="reviewer"):
        self.project = project
        self.name = project.add_person(role)
        self.http = project.server.signed_in(self.name)

    def page(self, name):
        return self.http.get(self._path(name)).text

    def tell(self, name, text, **subject):
        """Comment, for the agent."""
        self._send(f"{self._path(name)}/review/comment", subject, text=text, for_agent="on")

    def approve(self, name):
        self._send(f"{self._path(name)}/review/verdict", {"decision": "approved"})

    def request_changes(self, name, text):
        self._send(f"{self._path(name)}/review/verdict", {"decision": "changes_requested"}, text=text)

    def dismiss(self, name, finding_id, reason):
        self._send(f"{self._path(name)}/review/finding", {"id": finding_id}, text=reason)

    def _path(self, name):
        return f"/sessions/{eventually(lambda: self.project.session(name))['id']}"

    def _send(self, path, query, **fields):
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.http.get(path, params=query).text)
        answer = self.http.post(path, params=query, data=dict(hidden) | fields)
        assert answer.status_code == 302, answer.text
