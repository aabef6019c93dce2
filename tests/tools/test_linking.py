"""A call by MCP that the agent's hooks or transcript report too."""

from itertools import permutations

import pytest

from sessions.actions import plan_handles
from sessions.actions.keys import create_key
from sessions.actions.todo_tools import ToolRequest, call_tool
from sessions.models import AgentSession, ToolCall
from sessions.projections.rebuild import rebuild
from sessions.queries.todo_lists import Address
from tests.support.events import call, message
from tests.tools.doors import HandleDoor, steps_of
from todoboard.tools.mcp_names import handle_note, new_handle
from todoboard.tools.styles import style_named

TOOL = "mcp__todoboard__todo_add"


class Agent:
    """Adds todos by MCP, and tells of it later."""

    def __init__(self, team, session="s1", *, header=False, subagent=None):
        self.team, self.session, self.subagent = team, session, subagent
        self.handle = None if header else new_handle()
        self.calls = 0

    def add(self, title, tool=TOOL):
        """Returns the call and its result, as a hook would send them."""
        continues = bool(self.handle and self.calls)
        arguments = {"title": title} | ({"plan": self.handle} if continues else {})
        address = Address(self.handle or self.session, handle=self.handle)
        request = ToolRequest(style_named("tree"), "todo_add", arguments, address, "mcp", continues_plan=continues)
        output = call_tool(self.team.submission().key, request).output
        if self.handle and not continues:
            output += f"\n{handle_note(self.handle)}"
        self.calls += 1
        common = {"session": self.session, "agent": self.subagent, "feed": "hook", "call_id": f"toolu_{self.calls}"}
        return (
            {**common, "type": "tool_call", "tool": tool, "input": arguments},
            {**common, "type": "tool_result", "output": output},
        )

    def tell(self, *events, key=None):
        submission = self.team.submission(*events, key=key)
        self.team.send(*events, key=key)
        plan_handles.link(submission.key, plan_handles.sightings_in(submission))

    def assert_holds(self, *titles, other_calls=0):
        for _ in ("as it came", "rebuilt"):
            session = self.team.session(self.session, self.subagent or "")
            assert [step.content for step in session.plan.steps] == list(titles)
            assert session.call_count == session.calls.count() == len(titles) + other_calls
            assert not AgentSession.objects.filter(name=self.handle).exists()
            rebuild(session.root)


@pytest.mark.parametrize("header", [False, True], ids=["handle", "header"])
def test_in_whichever_order_the_events_come_each_call_counts_once_in_the_agents_session(team, header):
    for order in permutations(range(4)):
        agent = Agent(team, f"s{order}", header=header)
        events = [*agent.add("A"), *agent.add("B")]
        for place in order:
            agent.tell(events[place])
        agent.assert_holds("A", "B")


@pytest.mark.parametrize("header", [False, True], ids=["handle", "header"])
def test_the_hook_before_the_call_and_the_transcript_after_it_count_once(team, header):
    agent = Agent(team, header=header)
    agent.tell(call("s1", TOOL, {"title": "A"}, None, call_id="toolu_1", feed="hook"))
    events = agent.add("A")
    agent.tell(events[1], call("s1", "Bash", {"command": "ls"}, feed="hook"))
    agent.tell(*(event | {"feed": "transcript"} for event in events))
    agent.assert_holds("A", other_calls=1)


def test_once_linked_a_call_reaches_the_agents_session_even_if_its_hook_is_lost(team):
    agent = Agent(team)
    agent.tell(*agent.add("A"))
    agent.add("B")
    agent.assert_holds("A", "B")


@pytest.mark.parametrize(
    "tool", ["todoboard_todo_add", "mcp_todoboard_todo_add", "mcp__my_board__todo_add", "todo_add"]
)
def test_each_clients_name_for_the_tool_is_known(team, tool):
    agent = Agent(team)
    agent.tell(*agent.add("A", tool))
    agent.assert_holds("A")


def test_a_subagents_plan_goes_to_the_subagent(team):
    agent = Agent(team, subagent="helper")
    agent.tell(*agent.add("A"))
    agent.tell(*agent.add("B"))
    agent.assert_holds("A", "B")
    assert team.session("s1").plan.steps == ()


def test_a_transcript_counts_by_itself_on_a_server_that_never_saw_the_calls(team, outsiders):
    agent = Agent(outsiders)
    Agent(team).tell(*agent.add("A"), *agent.add("B"))
    assert [step.content for step in team.session("s1").plan.todos] == ["A", "B"]
    assert outsiders.session(agent.handle).call_count == 2


def test_a_handle_that_is_only_read_or_is_someone_elses_moves_nothing(team):
    agent = Agent(team)
    events = agent.add("A")
    agent.tell(call("reader", "Bash", {"command": "cat log"}, events[1]["output"], feed="hook"))
    agent.tell(*events, key=create_key(team.project, "write", team.viewer))
    assert team.session(agent.handle).call_count == 1


def test_a_stand_in_session_that_holds_anything_else_is_kept(team):
    agent = Agent(team)
    events = agent.add("A")
    team.send(message(agent.handle, "user", "Keep this"))
    agent.tell(*events)
    agent.tell(*agent.add("B"))
    assert [step.content for step in team.session("s1").plan.todos] == ["A", "B"]
    assert [record.type for record in team.session(agent.handle).log.order_by("seq")] == [
        "tool_call",
        "message",
        "marker",
    ]


def test_other_tools_with_todo_in_their_names_still_count(team):
    agent = Agent(team, header=True)
    agent.add("A")
    agent.tell(*(call("s1", name, {}, feed="hook") for name in ("mcp__tracker__add_todo", "todowrite")))
    assert ToolCall.objects.count() == 3


def test_the_events_route_links_before_it_answers(project):
    door = HandleDoor(project, "tree")
    door.call("todo_add", {"title": "A"})
    project.send(call("hooked", TOOL, door.sent, door.result["content"], feed="hook"))
    assert door.document() is None
    door.call("todo_add", {"title": "B"})
    document = project.session("hooked")
    assert (document["tool_calls"], steps_of(document["todos"])) == (2, [("A", "pending"), ("B", "pending")])
