"""The ways to reach a todo tool, behind one face."""

import uuid
from dataclasses import dataclass

from todoboard.client.toolkit import ServerStore, TodoToolkit

MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


@dataclass
class Reply:
    output: str
    is_error: bool
    todos: list

    @property
    def steps(self):
        return steps_of(self.todos)


def steps_of(todos):
    return [(todo["content"], todo["status"]) for todo in todos]


class Door:
    """One new session's list, in one style."""

    def __init__(self, project, style, session=None):
        self.project = project
        self.style = style
        self.session = session or uuid.uuid4().hex

    def document(self):
        return self.project.session(self.session)


class PythonDoor(Door):
    def __init__(self, project, style, session=None, **options):
        super().__init__(project, style, session)
        self.toolkit = TodoToolkit(style, session=self.session, reporter=False, **options)

    def call(self, tool, arguments=None, call_id=None):
        result = self.toolkit.call(tool, arguments, call_id=call_id)
        return Reply(result.output, result.is_error, [todo.model_dump(mode="json") for todo in result.todos])

    def reminder(self, rounds):
        return [self.toolkit.reminder() for _ in range(rounds + 1)][-1]


class ServerStoreDoor(PythonDoor):
    def __init__(self, project, style, session=None, name=None, **options):
        self.store = ServerStore(name, url=project.server.url, key=project.write_key)
        super().__init__(project, style, session, store=self.store, **options)


class HttpDoor(Door):
    def __init__(self, project, style, session=None, name=None, **settings):
        super().__init__(project, style, session)
        self.fields = {"session": self.session, "list": name, "settings": settings}

    def call(self, tool, arguments=None, call_id=None):
        answer = self._post(f"tools/{self.style}/{tool}", input=arguments, call_id=call_id)
        return Reply(answer["output"], answer["is_error"], answer["todos"])

    def reminder(self, rounds):
        return self._post(f"reminders/{self.style}", rounds_since_update=rounds)["reminder"]

    def _post(self, path, **fields):
        answer = self.project.post(f"/api/v1/{path}", self.fields | fields)
        assert answer.status_code == 200, answer.text
        return answer.json()


class McpDoor(Door):
    def __init__(self, project, style, session=None, name=None):
        super().__init__(project, style, session)
        self.headers = {"Todoboard-Session": self.session} | ({"Todoboard-List": name} if name else {})
        self.result = None

    def call(self, tool, arguments=None, call_id=None):
        params = {"name": tool, "arguments": arguments, "_meta": {"todoboard/callId": call_id}}
        answer = rpc(self.project, self.style, "tools/call", params, self.headers)
        assert answer.status_code == 200, answer.text
        self.result = result = answer.json()["result"]
        return Reply(result["content"][0]["text"], result["isError"], result.get("_meta", {}).get("todoboard/todos"))


class HandleDoor(McpDoor):
    """MCP as an interactive agent uses it: with no header, passing back the handle."""

    def __init__(self, project, style):
        super().__init__(project, style)
        self.headers, self.session = {}, None

    def call(self, tool, arguments=None, call_id=None):
        self.sent = (arguments or {}) | ({"plan": self.session} if self.session else {})
        said = super().call(tool, self.sent, call_id)
        self.session = self.session or self.result["_meta"]["todoboard/plan"]
        return said


def rpc(project, style, method, params=None, headers=None):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    return project.post(f"/mcp/{style}", message, MCP_HEADERS | (headers or {}))
