import json
import re
import subprocess
import sys

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.support.events import todos
from tests.tools.doors import MCP_HEADERS, HandleDoor, McpDoor, rpc, steps_of
from todoboard.tools.styles import STYLES

each_revision = pytest.mark.parametrize("mode", ["auto", "legacy"])


def official_client(project, style, mode, **headers):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {project.write_key}", **headers}, trust_env=False)
    return mcp.Client(streamable_http_client(f"{project.server.url}/mcp/{style}", http_client=http), mode=mode)


@each_revision
async def test_the_official_client_keeps_a_plan_by_its_handle(project, mode):
    async with official_client(project, "tree", mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["todo_add", "todo_list", "todo_update", "todo_clear"]
        assert all("plan" in tool.input_schema["properties"] for tool in tools)
        assert "three or more steps" in client.instructions

        first = await client.call_tool("todo_add", {"title": "A"})
        handle = json.loads(re.search(r"\{.*\}", first.content[1].text)[0])
        second = await client.call_tool("todo_update", {"id": "1", "status": "done", **handle})
        assert [json.loads(block.text)["status"] for block in second.content] == ["done"]
        assert (await client.call_tool("todo_update", {"id": "2", "status": "done", **handle})).is_error
        with pytest.raises(mcp.MCPError, match="No such tool"):
            await client.call_tool("todo_write", {})
    assert steps_of(project.session(handle["plan"])["todos"]) == [("A", "completed")]


@each_revision
async def test_with_a_session_header_there_is_no_handle_and_no_reminder(project, mode):
    async with official_client(project, "replace", mode, **{"Todoboard-Session": f"team/{mode}"}) as client:
        assert "plan" not in (await client.list_tools()).tools[0].input_schema["properties"]
        result = await client.call_tool("todo_write", {"todos": todos("> A")})
    assert [block.text for block in result.content] == ["Updated todo list (0/1 completed):\n[>] A"]
    assert steps_of(project.session(f"team/{mode}")["todos"]) == [("A", "in_progress")]


@pytest.mark.parametrize("style", STYLES)
def test_mcp_serves_the_same_tools_as_http(project, style):
    served = rpc(project, style, "tools/list", headers={"Todoboard-Session": "s"}).json()["result"]["tools"]
    described = project.get(f"/api/v1/tools/{style}")["tools"]
    assert [(tool["name"], tool["inputSchema"]) for tool in served] == [
        (t["name"], t["input_schema"]) for t in described
    ]


def test_a_session_header_may_hold_any_text(project):
    door = McpDoor(project, "tree")
    door.headers["Todoboard-Session"] = "café 日本".encode()
    door.call("todo_add", {"title": "A"})
    assert project.session("café 日本")["tool_calls"] == 1


def test_a_made_up_handle_begins_a_plan_and_a_mistyped_one_is_refused(project):
    door = HandleDoor(project, "tree")
    assert not door.call("todo_add", {"title": "A", "plan": "my plan"}).is_error
    door.session = "plan-" + "0" * 16
    said = door.call("todo_add", {"title": "B"})
    assert said.is_error
    assert "No plan has that handle" in said.output
    assert door.document() is None


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff{",
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "todo", "arguments": 3}}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "\\ud800"}}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen"}',
        b"[" * 5000,
    ],
    ids=lambda body: repr(body[-20:]),
)
@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_a_bad_message_gets_a_json_rpc_error(project, body, revision):
    headers = MCP_HEADERS | {"Content-Type": "application/json", "MCP-Protocol-Version": revision}
    answer = project.post("/mcp/actions", headers=headers, content=body)
    assert answer.status_code < 500
    assert answer.json()["error"]["message"]


@pytest.mark.parametrize("content_type", ["", "text/plain", "application/x-www-form-urlencoded"])
def test_another_content_type_gets_a_json_rpc_error(project, content_type):
    answer = rpc(project, "tree", "ping", headers={"Content-Type": content_type})
    assert (answer.status_code, "application/json" in answer.json()["error"]["message"]) == (400, True)


def test_it_needs_a_write_key_a_known_style_and_our_own_origin(project):
    for style, headers, status in [
        ("tree", {"Authorization": ""}, 401),
        ("tree", {"Authorization": f"Bearer {project.read_key}"}, 403),
        ("tree", {"Origin": "http://localhost:1"}, 403),
        ("tree", {"Host": "board.example.com"}, 400),
        ("kanban", {}, 404),
    ]:
        answer = rpc(project, style, "ping", headers=headers)
        assert (answer.status_code, answer.json()["jsonrpc"]) == (status, "2.0")
    assert project.server.http.get("/mcp/tree").status_code == 405


def test_the_sdk_is_not_loaded_at_start_up(server):
    probe = "import sys, todoboard.asgi, sessions.ingest.mcp_route; print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], env=server.env, text=True).strip() == "False"
