"""What the board has for an agent, in the tools' results."""

from contextlib import closing

import pytest
from django.conf import settings

from tests.client.toolkit.test_toolkit import openai_turn
from tests.support.events import todos
from tests.support.server import eventually
from tests.tools.doors import HandleDoor, HttpDoor
from todoboard.client.reporter import Reporter
from todoboard.client.toolkit import TodoToolkit, list_from_transcript

WORDS = "Add a rollback too."


@pytest.fixture(scope="module")
def comment(project):
    browser = project.server.signed_in()

    def for_the_agent(session):
        page = f"/sessions/{project.session(session)['id']}"
        browser.get(page)
        fields = {"text": WORDS, "for_agent": "on", "csrfmiddlewaretoken": browser.cookies[settings.CSRF_COOKIE_NAME]}
        assert browser.post(f"{page}/review/comment", data=fields).status_code < 400

    with closing(browser):
        yield for_the_agent


def toolkit_for(project, style, **options):
    return TodoToolkit(style, reporter=Reporter(url=project.server.url, key=project.write_key), **options)


@pytest.mark.parametrize("kind", [HttpDoor, HandleDoor])
def test_the_server_adds_a_comment_once_and_only_when_asked(project, comment, kind):
    door = kind(project, "tree")
    door.call("todo_add", {"title": "A"})
    comment(door.session)
    assert WORDS not in door.call("todo_list").output
    if kind is HttpDoor:
        door.fields["feedback"] = True
    else:
        door.headers["Todoboard-Feedback"] = "on"
    outputs = [door.call("todo_add", {"title": title}).output for title in "BC"]
    assert [WORDS in output for output in outputs] == [True, False]
    assert [todo.id for todo in list_from_transcript(openai_turn("c", "todo_add", {}, outputs[0]), "tree").todos] == [
        "2"
    ]


def test_the_toolkit_adds_a_comment_once(project, comment, machine):
    toolkit = toolkit_for(project, "tree", feedback=True)
    toolkit.call("todo_add", {"title": "A"})
    assert toolkit.reporter.flush(60)
    comment(toolkit.session)
    assert WORDS not in TodoToolkit("tree", reporter=toolkit.reporter).call("todo_list").output
    eventually(lambda: WORDS in toolkit.call("todo_list").output, seconds=60)
    assert WORDS not in toolkit.call("todo_list").output


def test_the_toolkit_gives_a_second_look_once_nothing_is_open(project, machine):
    toolkit = toolkit_for(project, "replace", second_look=True)
    toolkit.call("todo_write", {"todos": todos("> Fix the redirect", "Write a rollback migration")})
    assert "rollback" not in toolkit.call("todo_write", {"todos": todos("> Fix the redirect")}).output
    eventually(
        lambda: "rollback" in toolkit.call("todo_write", {"todos": todos("x Fix the redirect")}).output, seconds=60
    )
