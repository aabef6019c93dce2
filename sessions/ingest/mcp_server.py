"""The todo tools as an MCP server. Importing this loads the SDK."""

from importlib.metadata import version
from typing import Any

import httpx
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from sessions.actions.todo_tools import ToolRequest
from sessions.ingest.http import Reply, Request
from sessions.ingest.todo_tools import ToolCallBody, no_such_tool, run
from sessions.problems import Problem
from sessions.queries.todo_lists import Address
from todoboard.events import feeds
from todoboard.events.limits import MAX_BODY_BYTES
from todoboard.tools.mcp_names import HANDLE, SERVER_NAME, handle_note, new_handle
from todoboard.tools.style import Style, Tool

_VERSION = version("todoboard")
_PLAN_PROPERTY = {
    "type": "string",
    "description": "The plan handle that your first call's answer gave. Leave it out on that call only.",
}
_HINTS = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)


class Exchange:
    """A stateless MCP server for one request. Daphne sends no lifespan events to start a long-lived one with."""

    def __init__(self, request: Request, style: Style) -> None:
        self.request = request
        self.style = style
        self.session = self._header("todoboard-session")

    async def reply(self) -> Reply:
        server: Server[Any] = Server(
            SERVER_NAME,
            version=_VERSION,
            instructions=self.style.guidance(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        # With no security settings it leaves Host and Origin to us, who know TODOBOARD_PUBLIC_URL.
        manager = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
        )
        body = await self.request.parse(bytes)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in self.request.headers.items()]
        async with manager.run():
            transport = httpx.ASGITransport(manager.handle_request)
            answer = await transport.handle_async_request(
                httpx.Request("POST", "http://mcp/", headers=headers, content=body)
            )
            content = await answer.aread()
        if answer.is_error and "content-type" not in answer.headers:  # The SDK sends a few errors as bare text.
            raise Problem(answer.status_code, f"{answer.text}. Send one JSON-RPC message, as application/json.")
        return Reply(content, answer.status_code, answer.headers.get("content-type", "application/json"))

    async def _list_tools(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[self._described(tool) for tool in self.style.tools.values()])

    async def _call_tool(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in self.style.tools:
            raise MCPError(types.INVALID_PARAMS, no_such_tool(self.style))
        try:
            wanted = self._tool_request(params)
            answer = await run(self.request.key, wanted, feedback=self._header("todoboard-feedback") == "on")
        except Problem as problem:
            return types.CallToolResult(content=[types.TextContent(text=problem.detail)], is_error=True)
        handle, texts = wanted.address.handle, [answer.output]
        if handle and not wanted.continues_plan:
            texts.append(handle_note(handle))
        # Not `structuredContent`, which some clients show the model in place of the text.
        todos = [todo.model_dump(mode="json", exclude_none=True) for todo in answer.todo_list.todos]
        return types.CallToolResult(
            content=[types.TextContent(text=text) for text in texts],
            is_error=answer.is_error,
            _meta={"todoboard/todos": todos} | ({"todoboard/plan": handle} if handle else {}),
        )

    def _tool_request(self, params: types.CallToolRequestParams) -> ToolRequest:
        # Models make up values for optional fields, so whatever is not shaped like a handle counts as none.
        passed = None if self.session else HANDLE.fullmatch(str((params.arguments or {}).get("plan")).strip())
        body = ToolCallBody.read(
            {
                "session": self.session or (passed[0] if passed else new_handle()),
                "list": self._header("todoboard-list"),
                "input": params.arguments,
                "call_id": dict(params.meta or {}).get("todoboard/callId"),
            }
        )
        if body.list and not self.session:
            raise Problem(422, "A Todoboard-List header needs a Todoboard-Session header beside it.")
        address = body.address if self.session else Address(body.session, handle=body.session)
        return ToolRequest(self.style, params.name, body.input, address, feeds.MCP, body.call_id, bool(passed))

    def _described(self, tool: Tool[Any]) -> types.Tool:
        schema = tool.arguments.plain_schema()
        if not self.session:
            schema["properties"]["plan"] = _PLAN_PROPERTY
        return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=_HINTS)

    def _header(self, name: str) -> str | None:
        """A header's value, decoded as UTF-8 or else Latin-1, since clients send both."""
        value = self.request.headers.get(name, "").strip()
        try:
            return value.encode("latin-1").decode() or None
        except UnicodeDecodeError:
            return value
