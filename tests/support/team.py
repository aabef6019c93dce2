"""A project with a person in each role, in the test database. For tests that need no running server."""

from django.test import Client

from sessions.actions.accounts import set_role
from sessions.actions.keys import create_key
from sessions.actions.log import Submission, append
from sessions.models import AgentSession, ApiKey, Project, User
from sessions.models.credentials import digest_of
from todoboard.events.types import parse_event


class Team:
    def __init__(self, name):
        self.project = Project.objects.create(name=name)
        self.owner, self.reviewer, self.viewer = (self._person(role) for role in ("owner", "reviewer", "viewer"))
        self.write_key, self.read_key = (create_key(self.project, scope) for scope in ("write", "read"))

    def submission(self, *events, key=None):
        stored = ApiKey.objects.select_related("user").get(digest=digest_of(key or self.write_key))
        return Submission(stored, [parse_event(event) for event in events])

    def send(self, *events, key=None):
        """Commit events as the writer does, and return the receipt."""
        return append([self.submission(*events, key=key)])[0]

    def session(self, name, agent=""):
        return AgentSession.objects.get(project=self.project, name=name, agent=agent)

    def client_of(self, user):
        client = Client()
        client.force_login(user)
        return client

    def reader(self):
        return Client(headers={"Authorization": f"Bearer {self.read_key}"})

    def document(self, name):
        return self.reader().get(f"/api/v1/sessions/{self.session(name).uid}").json()

    def _person(self, role):
        user = User.objects.create_user(f"{self.project.name}-{role}")
        set_role(self.project, user, role)
        return user
