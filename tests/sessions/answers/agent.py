"""An agent's end of answering, with no server, and a person's."""

import secrets

from sessions.actions.answers import polling
from sessions.answering.wire import AnswersQuery
from sessions.models import ApiKey
from sessions.models.credentials import digest_of
from tests.support.events import call, labels, state


def request_for(command="rm -rf build", **fields):
    request = {"id": secrets.token_hex(8), "digest": secrets.token_hex(32), "kind": "permission", "whole": True}
    return request | {"tool": "Bash", "input": {"command": command}, "actions": ["allow", "deny"]} | fields


def waiting_for(session, command="rm -rf build", **fields):
    """As Claude Code reports it: the request names no call."""
    wait = state(session, "waiting", kind="permission", tool="Bash", reason=command, **fields)
    return [call(session, "Bash", {"command": command}, None, **fields), wait]


def answer_path(session_id, request):
    return f"/sessions/{session_id}/answer?request={request['id']}&digest={request['digest']}"


def has_allow(page):
    return ">Allow</button>" in page


class Agent:
    def __init__(self, team, name="s", key=None, who="me", **known):
        self.team, self.name, self.who, self.key = team, name, who, key or team.write_key
        self.send(labels(name, **{"title": "Tidy up", "host": "laptop", "cwd": "/src/shop"} | known))

    @property
    def session(self):
        return self.team.session(self.name)

    def send(self, *events):
        self.team.send(*events, key=self.key)

    def poll(self, **fields):
        key = ApiKey.objects.get(digest=digest_of(self.key))
        query = AnswersQuery.model_validate({"session": self.name, "who": self.who, **fields})
        return polling.begin(polling.Poll(key, query)).reply

    def asks(self, command="rm -rf build", accepts=(), **fields):
        self.send(*waiting_for(self.name, command))
        return self.offers(request_for(command, **fields), accepts=list(accepts))

    def offers(self, request, **fields):
        self.poll(request=request, wait=25, **fields)
        return request

    def acknowledges(self, **fields):
        self.poll(ack=[{"id": answer.id} for answer in self.poll(**fields).answers])

    def finishes(self):
        """The calls that wait get their results, as after an answer in the terminal."""
        self.send(*({"session": self.name, "type": "tool_result", "call_id": w.call_id} for w in self.session.waits))

    def press(self, request, person=None, **fields):
        return self.post(answer_path(self.session.uid, request), person, **fields)

    def post(self, path, person=None, **fields):
        path = path if path.startswith("/") else f"/sessions/{self.session.uid}/{path}"
        return self.team.client_of(person or self.team.owner).post(path, fields, headers={"X-Requested-With": "fetch"})

    def page(self, path=None, person=None):
        return self.team.client_of(person or self.team.owner).get(path or self.session.get_absolute_url()).text
