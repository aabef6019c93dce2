import pytest
from lovia import Agent, Runner, Todo
from lovia.testing import ScriptedProvider, call, text

from tests.sessions.review.people import Person
from tests.support.events import plan, todos
from tests.support.waiting import free_port
from todoboard.client.lovia import BoardPlugin

pytestmark = pytest.mark.usefixtures("machine")


def write(*steps):
    return call("todo_write", {"todos": todos(*steps)})


async def turns_of(plugin, session):
    """What the model was sent on each turn of a run that drops a step."""
    script = [write("> Fix it", "Write a migration"), write("> Fix it"), write("x Fix it"), text("Done.")]
    model = ScriptedProvider(script)
    await Runner.run(Agent(name="a", model=model, plugins=[Todo(), plugin]), "Go", session_id=session)
    return [str(turn) for turn in model.calls]


async def test_by_default_the_model_hears_nothing(project):
    project.send(plan("deaf", "Fix it"))
    Person(project).tell("deaf", "Hello")
    assert "todoboard" not in (await turns_of(BoardPlugin(project.server.url, project.write_key), "deaf"))[-1]


async def test_the_second_look_comes_once_while_the_agent_still_has_a_turn(project):
    turns = await turns_of(BoardPlugin(project.server.url, project.write_key, second_look=True), "look")
    assert [turn.count("“Write a migration” was pending") for turn in turns] == [0, 0, 1, 1]


async def test_with_the_server_away_the_run_goes_on():
    plugin = BoardPlugin(f"http://127.0.0.1:{free_port()}", "key", feedback=True, second_look=True)
    assert len(await turns_of(plugin, "away")) == 4
