"""A person at a session's page, in the test database."""

from django.urls import reverse
from django.utils.http import urlencode

from sessions.queries.review import Review
from tests.support.events import call, plan


class Reviewer:
    def __init__(self, team, user=None, name="s", agent=""):
        self.team, self.user, self.address = team, user or team.reviewer, (name, agent)
        self.client = team.client_of(self.user)

    @property
    def session(self):
        return self.team.session(*self.address)

    @property
    def review(self):
        return Review(self.session, self.user)

    def page(self):
        return self.client.get(self.session.get_absolute_url()).text

    def queue(self):
        return self.client.get("/review").context["queue"]

    def step(self, content):
        return next(row.step_id for row in self.session.steps.all() if row.step.content == content)

    def post(self, route, fields=None, *arguments, **query):
        url = f"{reverse(route, args=[self.session.uid, *arguments])}?{urlencode(query)}"
        return self.client.post(url, fields, headers={"X-Requested-With": "fetch"})

    def comment(self, text, for_agent=False, **subject):
        return self.post("comment", {"text": text, "for_agent": for_agent}, **subject)

    def resolve(self, comment, **fields):
        return self.post("resolve-comment", fields, comment.seq)

    def judge_plan(self, decision="approved", **fields):
        return self.post("verdict", {"decision": decision, "seen": self.review.fingerprint, **fields})

    def judge(self, kind, outcome, text=""):
        finding_id = self.session.findings.get(kind=kind).finding_id
        return self.post("judge-finding", {"outcome": outcome, "text": text}, id=finding_id)


def careless_run(name="s", **fields):
    """Events that raise one `dropped_step` and one `failed_check`."""
    return [
        plan(name, "> Fix the redirect", "Write a rollback migration", "Run the tests", **fields),
        call(name, "Edit", {"file_path": "views.py", "old_string": "a", "new_string": "b"}, **fields),
        plan(name, "x Fix the redirect", "> Run the tests", **fields),
        call(name, "Bash", {"command": "pytest -q"}, "3 failed, 40 passed in 1.20s", exit_code=1, **fields),
        plan(name, "x Fix the redirect", "x Run the tests", **fields),
    ]
