import asyncio
import socket
import subprocess
import sys
import time

import pytest
from lovia import Agent, CheckpointOptions, Runner, Todo, tool
from lovia.stores import InMemoryCheckpointer, SQLiteSession
from lovia.testing import ScriptedProvider, batch, call, text
from lovia.workspace import Workspace

from tests.client.machine import plan_of
from tests.client.stand_in import stand_in
from tests.support.server import eventually
from todoboard.client.lovia import BoardPlugin

pytestmark = pytest.mark.usefixtures("machine")


def write(*steps):
    return call("todo_write", {"todos": [{"content": content, "status": status} for content, status in steps]})


def agent_with(plugin, *script, name="worker", **options):
    return Agent(name=name, model=ScriptedProvider(list(script)), plugins=[Todo(), plugin], **options)


@pytest.fixture
def plugin(project):
    return BoardPlugin(project.server.url, project.write_key)


@pytest.fixture
def listener():
    """A plugin, and a function that returns the events it has sent."""
    with stand_in() as server:
        plugin = BoardPlugin(server.url, "key")

        def sent(kind):
            assert plugin.flush(30)
            return [event for _, event in server.stored if event["type"] == kind]

        yield plugin, sent


async def test_the_board_shows_the_list_after_demotion_with_no_arguments(project, monkeypatch):
    monkeypatch.setenv("TODOBOARD_URL", project.server.url)
    monkeypatch.setenv("TODOBOARD_KEY", project.write_key)
    plugin = BoardPlugin()
    script = write(("Read", "pending")), write(("Read", "in_progress"), ("Fix", "in_progress")), text("Paused.")

    await Runner.run(agent_with(plugin, *script), "Fix the slugs", session_id="demoted")

    assert plugin.flush(30)
    session = project.session("demoted")
    assert plan_of(session) == [("Read", "in_progress"), ("Fix", "pending")]
    assert [session[name] for name in ("source", "title", "tool_calls", "state")] == [
        "lovia",
        "Fix the slugs",
        2,
        "idle",
    ]


async def test_a_refused_write_counts_as_a_call_and_leaves_the_list(project, plugin):
    script = write(("Read", "pending")), write(("Read", "nearly")), call("no_such_tool", {}), text("Oh.")

    await Runner.run(agent_with(plugin, *script), "Go", session_id="refused")

    assert plugin.flush(30)
    assert plan_of(project.session("refused")) == [("Read", "pending")]
    assert project.session("refused")["tool_calls"] == 3


async def test_importing_the_database_of_a_reported_run_doubles_nothing(project, plugin, machine):
    database = machine.home / "runs.db"
    for status in ("in_progress", "completed"):
        agent = agent_with(plugin, write(("Read", "pending")), write(("Read", status)), text("Done."))
        await Runner.run(agent, "Go", session=SQLiteSession(str(database)), session_id="stored")
    assert plugin.flush(30)

    machine.use(project.server.url, project.write_key).output_of("import", database)

    assert project.session("stored")["tool_calls"] == 4
    assert plan_of(project.session("stored")) == [("Read", "completed")]


async def test_prompts_and_replies_are_sent_once_each_across_runs(listener, tmp_path):
    plugin, sent = listener
    store = SQLiteSession(str(tmp_path / "runs.db"))

    await Runner.run(agent_with(plugin, text("One."), instructions="Be brief."), "First", session=store, session_id="s")
    await Runner.run(agent_with(plugin, text("Two.")), "Second", session=store, session_id="s")

    said = [(event["role"], event["text"]) for event in sent("message")]
    assert said == [("user", "First"), ("assistant", "One."), ("user", "Second"), ("assistant", "Two.")]


async def test_parallel_calls_that_share_an_id_keep_their_own_results(listener):
    plugin, sent = listener

    @tool
    async def nap(seconds: float) -> str:
        """Sleep."""
        await asyncio.sleep(seconds)
        return f"slept {seconds}"

    script = batch(("nap", {"seconds": 0.2}, "same"), ("nap", {"seconds": 0.01}, "same")), text("Awake.")
    await Runner.run(agent_with(plugin, *script, tools=[nap]), "Go")

    outputs = {event["call_id"]: event["output"] for event in sent("tool_result")}
    assert [outputs[event["call_id"]] for event in sent("tool_call")] == ["slept 0.2", "slept 0.01"]


@pytest.mark.parametrize(("seconds", "states"), [(0, ["ended"]), (0.8, ["waiting", "working", "ended"])])
async def test_an_approval_is_a_wait_only_if_it_takes_time(listener, tmp_path, seconds, states):
    plugin, sent = listener
    options = {"workspace": Workspace.local(tmp_path), "approval_handler": lambda *_: time.sleep(seconds) or True}

    await Runner.run(agent_with(plugin, call("shell", {"command": "exit 3"}), text("Failed."), **options), "Go")

    assert [event["state"] for event in sent("state")] == states
    assert all(event["reason"] == "exit 3" for event in sent("state") if event["state"] == "waiting")
    assert sent("tool_result")[0]["exit_code"] == 3
    assert sent("session")[0]["cwd"] == str(tmp_path)


async def test_a_handoff_stays_one_session_with_distinct_calls(project, plugin):
    other_plugin = BoardPlugin(project.server.url, project.write_key)
    second = agent_with(other_plugin, write(("Read", "completed")), text("Done."), name="second")
    first = agent_with(plugin, write(("Read", "in_progress")), call("transfer_to_second", {}), handoffs=[second])

    await Runner.run(first, "Go", session_id="handed")

    assert plugin.flush(30)
    assert plan_of(project.session("handed")) == [("Read", "completed")]
    assert project.session("handed")["tool_calls"] == 3


async def test_an_agent_run_as_a_tool_is_a_subagent_with_its_own_list(project, plugin):
    helper = agent_with(plugin, write(("Search", "completed")), text("Found."), name="helper")
    script = write(("Ask", "in_progress")), call("ask_helper", {"input": "Search"}), text("Done.")

    await Runner.run(agent_with(plugin, *script, tools=[helper.as_tool()]), "Go", session_id="nested")

    assert plugin.flush(30)
    session = project.session("nested")
    assert plan_of(session) == [("Ask", "in_progress")]
    assert [(child["title"], plan_of(child)) for child in session["subagents"]] == [
        ("helper", [("Search", "completed")])
    ]


async def test_runs_one_after_another_are_separate_sessions(listener):
    plugin, sent = listener
    for _ in range(2):
        await Runner.run(agent_with(plugin, write(("Read", "pending")), text("Done.")), "Go")

    assert len({event["session"] for event in sent("tool_call") if "agent" not in event}) == 2


async def test_a_failed_run_ends_with_its_error(listener):
    plugin, sent = listener
    with pytest.raises(Exception, match="max_turns"):
        await Runner.run(agent_with(plugin, write(("Read", "pending")), text("Never.")), "Go", max_turns=1)

    assert [(event["state"], event["reason"].split(":")[0]) for event in sent("state")] == [
        ("ended", "MaxTurnsExceeded")
    ]


async def test_the_run_finishes_while_the_server_hangs_and_nothing_is_lost(machine):
    with socket.create_server(("127.0.0.1", 0)) as hanging:
        port = hanging.getsockname()[1]
        plugin = BoardPlugin(f"http://127.0.0.1:{port}", "key")
        result = await Runner.run(agent_with(plugin, write(("Read", "pending")), text("Done.")), "Go")
        assert result.output == "Done."
        assert not plugin.flush(0.1)
        kept = [event["id"] for event in machine.spooled()]

    with stand_in(port=port) as server:
        eventually(lambda: [event["id"] for _, event in server.stored] == kept, seconds=30)


async def test_with_no_server_known_the_agent_runs_and_one_line_says_why(caplog):
    result = await Runner.run(agent_with(BoardPlugin(), write(("Read", "pending")), text("Done.")), "Go")

    assert result.output == "Done."
    assert [record.name for record in caplog.records if record.levelname == "WARNING"] == ["todoboard"]
    assert "No server is known" in caplog.text


def test_the_plugin_imports_without_lovia():
    script = "import sys; sys.modules['lovia'] = None; from todoboard.client.lovia import BoardPlugin; BoardPlugin()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


async def test_a_run_resumed_from_a_checkpoint_carries_on_its_call_numbers(listener):
    plugin, sent = listener
    checkpoint = CheckpointOptions(InMemoryCheckpointer(), "run")
    with pytest.raises(Exception, match="max_turns"):
        await Runner.run(agent_with(plugin, write(("Read", "pending"))), "Go", checkpoint=checkpoint, max_turns=1)

    await Runner.run(agent_with(plugin, write(("Read", "completed")), text("Done.")), "Go", checkpoint=checkpoint)

    assert [event["call_id"] for event in sent("tool_result")] == ["run:call_todo_write:1", "run:call_todo_write:2"]
    assert [event["text"] for event in sent("message") if event["role"] == "user"] == ["Go"]
