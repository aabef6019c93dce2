"""Both ends of answering, against a running server."""

import re

from tests.sessions.answers.agent import answer_path

PATH = "/api/v1/answers"


def poll(project, session, **fields):
    reply = project.post(PATH, {"session": session, "wait": 25, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()


def post(person, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', person.get("/projects").text)[1]
    return person.post(path, data=fields, headers={"X-CSRFToken": token, "X-Requested-With": "fetch"})


def can_answer(person, project, session, request):
    return person.get(answer_path(project.session(session)["id"], request)).status_code == 200
