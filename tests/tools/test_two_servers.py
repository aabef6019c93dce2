"""Two server processes on one PostgreSQL database."""

from concurrent.futures import ThreadPoolExecutor

from tests.operations.test_many_processes import hosts, postgres, redis, shared_settings  # noqa: F401
from tests.support.events import call
from tests.tools.doors import HandleDoor, HttpDoor, steps_of


def at_once(action, count):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(action, range(count)))


def test_calls_on_a_named_list_take_turns_from_its_very_first(hosts):  # noqa: F811
    doors = [HttpDoor(hosts[number % 2], "tree", name="shared") for number in range(4)]
    answers = at_once(lambda number: doors[number % 4].call("todo_add", {"title": f"Step {number}"}), 24)
    assert sorted(len(said.todos) for said in answers) == list(range(1, 25))


def test_a_retry_through_the_other_server_gets_the_first_answer(hosts):  # noqa: F811
    doors = [HttpDoor(host, "actions", "retried") for host in hosts]
    answers = at_once(lambda number: doors[number % 2].call("todo", {"action": "add"}, call_id="c1"), 8)
    assert len({said.output for said in answers}) == doors[0].document()["tool_calls"] == 1


def test_no_call_is_lost_while_the_other_server_links_its_plan(hosts):  # noqa: F811
    door = HandleDoor(hosts[0], "tree")
    door.call("todo_add", {"title": "First"})
    hook = call("hooked", "mcp__todoboard__todo_add", door.sent, door.result["content"], feed="hook")
    at_once(lambda number: hosts[1].send(hook) if number == 8 else door.call("todo_add", {"title": str(number)}), 17)
    said, document = door.call("todo_list"), hosts[0].session("hooked")
    assert (len(said.todos), document["tool_calls"], door.document()) == (17, 18, None)
    assert steps_of(document["todos"]) == said.steps
