"""Runs a real agent with only its exporter's standard settings, against a model that replies on cue."""

import json
import shutil
import subprocess
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import SimpleQueue

from tests.support.needs import missing
from tests.support.server import eventually, scratch_environment

HERE = Path(__file__).parent
PYTHON = HERE.parent / ".venv/bin/python"
NODE_MODULES = HERE.parent / "node_modules"


class CuedModel(ThreadingHTTPServer):
    """Holds each request until the test gives a reply, so that the board can be checked in mid-run."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Completions)
        self.replies = SimpleQueue()

    def say(self, text):
        self.replies.put({"content": text})

    def call(self, tool, *inputs):
        functions = [{"name": tool, "arguments": json.dumps(arguments)} for arguments in inputs]
        calls = [{"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": each} for each in functions]
        self.replies.put({"content": None, "tool_calls": calls})


class _Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", **self.server.replies.get(timeout=60)}
        completion = {
            "id": uuid.uuid4().hex,
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [
                {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
            ],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(completion).encode())


@contextmanager
def running(program, project, home, *arguments, **settings):
    interpreter, packages = (shutil.which("node"), NODE_MODULES) if program.endswith(".mjs") else (PYTHON, PYTHON)
    if not (interpreter and packages.exists()):
        missing("the agents that `make test-agents` installs")
    with CuedModel() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        environment = scratch_environment(
            home,
            OPENAI_BASE_URL=f"http://127.0.0.1:{model.server_port}/v1",
            OPENAI_API_KEY="dummy",
            OTEL_EXPORTER_OTLP_ENDPOINT=project.server.url,
            OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Bearer%20{project.write_key}",
            OTEL_SERVICE_NAME="shop",
            OTEL_BSP_SCHEDULE_DELAY="200",
            **settings,
        )
        agent = subprocess.Popen([interpreter, HERE / program, *arguments], env=environment, cwd=home)
        try:
            yield model
            assert agent.wait(60) == 0
        finally:
            agent.kill()
            model.shutdown()


def statuses(session):
    return [todo["status"] for todo in session["todos"]] if session else None


def wait_for_plan(project, name, *wanted):
    eventually(lambda: statuses(project.session(name)) == list(wanted), seconds=90)


def wait_for_subagent(project, name, *wanted):
    eventually(lambda: [statuses(each) for each in project.session(name)["subagents"]] == [list(wanted)], seconds=90)
