"""The log is all that the server knows of a list."""

import io

import pytest
from django.utils import timezone

from sessions.actions.erasure import erase_events, erase_session
from sessions.actions.restore import restore
from sessions.actions.todo_tools import ToolRequest, call_tool
from sessions.models import ApiKey, Project, User
from sessions.problems import Problem
from sessions.queries.todo_lists import Address
from tests.sessions.log.helpers import exported
from tests.tools.test_linking import Agent
from todoboard.tools.styles import style_named


def add(title, address, call_id=None, **options):
    request = ToolRequest(style_named("tree"), "todo_add", {"title": title}, address, "tool", call_id, **options)
    answer = call_tool(ApiKey.objects.get(scope="write"), request)
    return [(todo.id, todo.content) for todo in answer.todo_list.todos]


def test_every_kind_of_list_comes_back_from_an_export(team):
    first = add("Own", Address("s"), "c1")
    for day, title in [("monday", "A"), ("tuesday", "B"), ("monday", "C")]:
        add(title, Address(day, list_name="release"))
    agent = Agent(team, "hooked")
    agent.tell(*agent.add("Linked"))
    lines = exported()
    Project.objects.all().delete()
    User.objects.all().delete()
    restore(io.BytesIO(b"".join(lines)), None)

    assert add("Retried", Address("s"), "c1") == first
    assert add("More", Address("s")) == [("1", "Own"), ("2", "More")]
    assert add("D", Address("wednesday", list_name="release")) == list(zip("1234", "ABCD", strict=True))
    assert add("Next", Address(agent.handle, handle=agent.handle), continues_plan=True) == [
        ("1", "Linked"),
        ("2", "Next"),
    ]


def test_an_erased_call_leaves_the_list_and_cannot_be_asked_for_again(team):
    add("A", Address("s"))
    add("Secret", Address("s"), "c2")
    erase_events(team.session("s"), [2], team.owner)
    with pytest.raises(Problem, match="erased"):
        add("Secret", Address("s"), "c2")
    assert add("B", Address("s")) == [("1", "A"), ("2", "B")]
    assert [step.content for step in team.session("s").plan.todos] == ["A", "B"]


def test_a_named_list_goes_back_to_its_latest_session_that_remains(team):
    add("A", Address("monday", list_name="release"))
    add("B", Address("tuesday", list_name="release"))
    erase_session(team.session("tuesday"), team.owner)
    assert add("C", Address("wednesday", list_name="release")) == [("1", "A"), ("2", "C")]


def test_a_revoked_key_gets_no_earlier_answer(team):
    add("A", Address("s"), "c1")
    ApiKey.objects.update(revoked_at=timezone.now())
    with pytest.raises(Problem, match="revoked"):
        add("A", Address("s"), "c1")
